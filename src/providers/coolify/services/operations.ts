import { Problem } from "../../../core/problem.ts";
import { isJsonObject } from "../../../core/result.ts";
import { hostsIn } from "../api/addresses.ts";
import { longVolumesOf, parseCompose } from "../api/compose-yaml.ts";
import { withScheme } from "../api/domains.ts";
import { domainEditArguments, withDomainEdits } from "../applications/domain-edits.ts";
import { withTakeover } from "../applications/takeover.ts";
import { create } from "../builders/create.ts";
import { rowsIn } from "../builders/request.ts";
import { update } from "../builders/update.ts";
import {
  assessPlacement,
  awaitFirstStart,
  describeFirstStart,
  placementArguments,
  placementFields,
  placementHooks,
  resolvePlacement,
} from "../workloads/placement.ts";
import { workloadType } from "../workloads/resource-type.ts";
import { requireIntactRewriting } from "../workloads/rewriting.ts";
import { warningsOfLeftovers } from "./leftovers.ts";
import { searchServiceTemplates, withNearestTypes } from "./templates.ts";
import { bringsNewFiles, serviceTiming } from "./timing.ts";
import { orderReleasesFirst, type ServiceArgs, serviceUrlsRule, withPartialUndo } from "./urls.ts";

const RUNS_COMPOSE_FILE = "A compose file runs the caller's own code, and can mount any part of the server.";

/** Coolify moves a mounted file's content out of the compose file and into a storage. */
function asStored(text: unknown): unknown {
  const compose = parseCompose(text);
  const services =
    isJsonObject(compose) && isJsonObject(compose.services) ? Object.values(compose.services) : [];
  for (const volume of services.filter(isJsonObject).flatMap(longVolumesOf)) {
    for (const key of ["content", "isDirectory", "is_directory"]) delete volume[key];
  }
  return compose;
}

const services = workloadType("service", {
  ...placementFields,
  type: { read: (row) => row.service_type },
  docker_compose_raw: {
    base64: true,
    normalize: asStored,
    danger: RUNS_COMPOSE_FILE,
  },
  urls: serviceUrlsRule,
});

function resolveSource(args: ServiceArgs) {
  const { docker_compose_raw: compose, urls } = args;
  const parsed = compose === undefined ? undefined : parseCompose(compose);
  if (compose !== undefined && !(isJsonObject(parsed) && isJsonObject(parsed.services))) {
    throw new Problem(
      "invalid_arguments",
      "docker_compose_raw has no services. Pass the whole compose file.",
    );
  }
  requireIntactRewriting(args);
  return { urls: urls?.map((entry) => ({ ...entry, url: withScheme(entry.url) })) };
}

const createService = create(services, {
  ...placementHooks("service"),
  id: "create_service",
  route: "POST /services",
  summary: "Create a service from a one-click template (type) or from a compose file",
  keywords: "new add install stack docker-compose wordpress n8n plausible uptime kuma",
  args: { set: placementArguments },
  async resolve(context, args) {
    if (Boolean(args.type) === Boolean(args.docker_compose_raw)) {
      throw new Problem(
        "invalid_arguments",
        "Pass either type, as coolify.search_service_templates finds it, or docker_compose_raw.",
      );
    }
    return { ...resolveSource(args), ...(await resolvePlacement(context, args)) };
  },
  assess: (_, args, similar) => assessPlacement("service", args, similar),
  awaitResult: awaitFirstStart("service"),
  outcome: (context, row, args) => ({
    ...describeFirstStart(context, "service", row, args),
    data: {
      containers: [...rowsIn(row.applications), ...rowsIn(row.databases)].map(({ name }) => name),
      domains: rowsIn(row.applications).flatMap(({ fqdn }) => hostsIn(String(fqdn ?? ""))),
    },
  }),
});

const updateService = update(services, {
  id: "update_service",
  route: "PATCH /services/{uuid}",
  summary: "Change a service's compose file, domains, name or network",
  keywords: "edit configure rename stack docker-compose urls",
  args: { omit: ["instant_deploy"], set: domainEditArguments },
  savesInPart: true,
  resolve: (_, args) => resolveSource(args),
  also: (row, { urls }) => (urls ? { urls: orderReleasesFirst(row, urls) } : {}),
  async steps(context, row, args) {
    // Coolify strips file contents from the stored compose file, so a new one that adds a file can compare as equal.
    const bringsFiles = await bringsNewFiles(context, row, args);
    const steps = bringsFiles ? { planExtras: { unchanged: false, dangers: [RUNS_COMPOSE_FILE] } } : {};
    return withTakeover(context, row, args, steps);
  },
  assess(_, row, args) {
    const compose = args.docker_compose_raw;
    if (compose) return { warnings: warningsOfLeftovers(row, compose) };
    // Coolify would save the other fields before it refused these.
    const known = rowsIn(row.applications).map(({ name }) => name);
    const stray = args.urls?.find(({ name }) => !known.includes(name));
    if (!stray) return {};
    throw new Problem(
      "not_found",
      `Service "${row.name}" has no application "${stray.name}". It has: ${known.join(", ") || "none"}.`,
    );
  },
  timing: serviceTiming,
});

export const serviceOperations = [
  searchServiceTemplates,
  withNearestTypes(createService),
  withDomainEdits("service", withPartialUndo(updateService)),
];
