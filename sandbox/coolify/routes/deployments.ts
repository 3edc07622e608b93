import { findApplication } from "../http/lookup.ts";
import { presentApplication, presentDeployment, unfiltered } from "../http/present.ts";
import { ok, Refusal, refuse, wantsJson } from "../http/replies.ts";
import { action, type Call, type Route, read } from "../http/route.ts";
import { cancel } from "../jobs/deployment-queue.ts";
import { type Deployment, isLive } from "../model/deployment.ts";
import { isBefore } from "../model/version.ts";

function findDeployment({ state, params }: Call): Deployment {
  return (
    state.deployments.find((row) => row.deployment_uuid === params.uuid) ??
    refuse(404, "Deployment not found.")
  );
}

/**
 * PHP sorts the rows by id but keeps their positions as keys, and sends an object unless those come
 * out in order. PostgreSQL returns an updated row last, so started deployments follow queued ones.
 */
function listLive({ state, view }: Call) {
  const live = state.deployments.filter(isLive);
  const fetched = live.toSorted((a, b) => Number(a.status !== "queued") - Number(b.status !== "queued"));
  if (fetched.every((row, index) => row === live[index]))
    return ok(live.map((row) => presentDeployment(row, view)));
  // Written by hand, because a JavaScript object would put its numeric keys back in order.
  const members = live.map(
    (row) => `"${fetched.indexOf(row)}":${JSON.stringify(presentDeployment(row, view))}`,
  );
  return { status: 200, headers: { "content-type": "application/json" }, body: `{${members.join(",")}}` };
}

function detail(call: Call) {
  const deployment = findDeployment(call);
  const application = presentApplication(deployment.sim.application, unfiltered(call.view));
  return ok({ ...presentDeployment(deployment, call.view), application });
}

function pagingNumber({ input, request }: Call, name: string, least: number, fallback: number): number {
  const value = Number(input[name] ?? fallback);
  if (Number.isInteger(value) && value >= least) return value;
  if (!wantsJson(request))
    throw new Refusal({ status: 302, headers: { location: "/" }, body: "Redirecting to /" });
  const message = `The ${name} field must be an integer of at least ${least}.`;
  return refuse(422, message, { errors: { [name]: [message] } });
}

function history(call: Call) {
  const skip = pagingNumber(call, "skip", 0, 0);
  const take = pagingNumber(call, "take", 1, 10);
  const application = findApplication(call);
  const rows = call.state.deployments.filter((row) => row.sim.application === application).reverse();
  const page = rows.slice(skip, skip + take).map((row) => presentDeployment(row, unfiltered(call.view)));
  return ok({ count: rows.length, deployments: page });
}

function cancelOne(call: Call) {
  const deployment = findDeployment(call);
  if (!isLive(deployment))
    refuse(400, `Deployment cannot be cancelled. Current status: ${deployment.status}`);
  cancel(call, deployment);
  const { version } = call.state;
  // These releases throw after the work is done.
  if (!isBefore(version, "4.1.0") && isBefore(version, "4.3.7")) {
    refuse(500, "Failed to cancel deployment: Undefined variable $application");
  }
  const { deployment_uuid, status } = deployment;
  return ok({ message: "Deployment cancelled successfully.", deployment_uuid, status });
}

export const deploymentRoutes: Route[] = [
  read("/deployments", listLive),
  read("/deployments/{uuid}", detail),
  read("/deployments/applications/{uuid}", history),
  action("/deployments/{uuid}/cancel", cancelOne),
];
