import { flag, requireJsonBody, text, validate } from "../http/input.ts";
import { findApplication } from "../http/lookup.ts";
import { presentApplication } from "../http/present.ts";
import { invalid, ok, refuse } from "../http/replies.ts";
import { action, type Call, legacyAction, type Route, read, since, write } from "../http/route.ts";
import { ALREADY_QUEUED, cancel, type Enqueued, enqueue, QUEUE_FULL } from "../jobs/deployment-queue.ts";
import { stop } from "../jobs/lifecycle.ts";
import type { Application } from "../model/application.ts";
import { timestamp } from "../model/columns.ts";
import { isLive } from "../model/deployment.ts";
import { isFunctional } from "../model/server.ts";
import { isBefore } from "../model/version.ts";
import { APPLICATION_CHECKS, APPLICATION_FIELDS, readColumns, readSettings } from "./application-fields.ts";
import { containerLogs } from "./container-logs.ts";
import { readComposeDomains, readDomains } from "./domains.ts";

function list({ state, input, view }: Call) {
  const tag = text(input.tag);
  const rows = state.applications
    .filter((application) => tag === undefined || application.sim.tags.includes(tag))
    .sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
  return ok(
    rows.map((application) => Object.assign(presentApplication(application, view), { id: undefined })),
  );
}

function detail(call: Call) {
  const application = findApplication(call);
  const settings = isBefore(call.state.version, "4.2.0") ? undefined : application.settings;
  return ok({ ...presentApplication(application, call.view), id: undefined, settings });
}

function update(call: Call) {
  const { input } = call;
  requireJsonBody(call.request);
  const application = findApplication(call);
  validate(input, {
    fields: { ...APPLICATION_FIELDS, dockerfile_target_build: null },
    checks: APPLICATION_CHECKS,
  });

  const changes: Partial<Application> = { ...readColumns(input), updated_at: timestamp(call.jobs.now) };
  const buildPack = changes.build_pack ?? application.build_pack;
  if ("dockerfile_target_build" in input)
    changes.dockerfile_target_build = text(input.dockerfile_target_build) ?? null;
  if ("domains" in input && application.sim.server.proxy.type !== "NONE") {
    changes.fqdn = readDomains(call, buildPack, application);
  }
  if (input.docker_compose_domains) {
    const compose = application.docker_compose_raw;
    if (!compose) invalid({ docker_compose_domains: "Load the compose file from the repository first." });
    changes.docker_compose_domains = readComposeDomains(call, application, compose);
  }

  if (buildPack !== application.build_pack) forgetBuildPack(application);
  Object.assign(application, changes);
  Object.assign(application.settings, readSettings(input));
  const skipped = flag(input.instant_deploy) && enqueue(call, application).result === "skipped";
  return ok(skipped ? { message: ALREADY_QUEUED } : { uuid: application.uuid });
}

function forgetBuildPack(application: Application): void {
  if (application.build_pack === "dockerfile") {
    Object.assign(application, {
      dockerfile: null,
      dockerfile_location: null,
      dockerfile_target_build: null,
    });
  }
  if (application.build_pack === "dockercompose") {
    Object.assign(application, {
      docker_compose: null,
      docker_compose_raw: null,
      docker_compose_domains: null,
    });
    application.sim.envs = application.sim.envs.filter((env) => !/^SERVICE_(FQDN|URL)_/.test(env.key));
  }
}

/** A full queue gets the normal reply, with an id that was never stored. */
function queued({ result, uuid }: Enqueued, message: string) {
  return ok(result === "skipped" ? { message: ALREADY_QUEUED } : { message, deployment_uuid: uuid });
}

function rollback(call: Call) {
  const application = findApplication(call);
  validate(call.input, { fields: { commit: "" }, required: ["commit"] });
  const { result, uuid } = enqueue(call, application, { commit: text(call.input.commit), rollback: true });
  if (result === "queue_full") refuse(400, QUEUE_FULL);
  return ok({ message: "Rollback deployment queued.", deployment_uuid: uuid });
}

function rollbackImages(call: Call) {
  const { server, images, currentImage } = findApplication(call).sim;
  // A failed SSH call looks exactly like a host without images.
  if (!isFunctional(server)) return ok({ current: null, images: [] });
  return ok({
    current: currentImage,
    images: images.map((image) => ({ ...image, is_current: image.tag === currentImage })),
  });
}

function deletePreview(call: Call) {
  const application = findApplication(call);
  const { sim } = application;
  const id = Number(call.params.pull_request_id);
  if (!Number.isInteger(id) || id <= 0) refuse(422, "Invalid pull_request_id.");
  if (!sim.pullRequests.includes(id)) refuse(404, "Preview not found.");
  sim.pullRequests = sim.pullRequests.filter((other) => other !== id);
  for (const row of call.state.deployments) {
    if (row.sim.application === application && row.pull_request_id === id && isLive(row)) cancel(call, row);
  }
  return ok({ message: "Preview deletion request queued." });
}

export const applicationRoutes: Route[] = [
  read("/applications", list),
  read("/applications/{uuid}", detail),
  write("PATCH", "/applications/{uuid}", update),
  write("DELETE", "/applications/{uuid}/previews/{pull_request_id}", deletePreview),
  read("/applications/{uuid}/logs", (call) => {
    const application = findApplication(call);
    return containerLogs(call, application, application, "Application");
  }),
  ...legacyAction("/applications/{uuid}/start", (call) => {
    const options = { force_rebuild: flag(call.input.force), instant: flag(call.input.instant_deploy) };
    return queued(enqueue(call, findApplication(call), options), "Deployment request queued.");
  }),
  ...legacyAction("/applications/{uuid}/restart", (call) =>
    queued(enqueue(call, findApplication(call), { restart_only: true }), "Restart request queued."),
  ),
  ...legacyAction("/applications/{uuid}/stop", (call) => {
    stop(call, findApplication(call), flag(call.input.docker_cleanup, true));
    return ok({ message: "Application stopping request queued." });
  }),
  ...since("4.3.0", [
    action("/applications/{uuid}/rollback", rollback),
    read("/applications/{uuid}/rollback-images", rollbackImages),
  ]),
];
