import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Request } from "../../../transport/types.ts";
import { isQueueFull } from "../dialect.ts";
import { checkedId } from "./ids.ts";
import { text } from "./shapes.ts";
import { needsVersion } from "./version.ts";
import { type WorkloadKind, workloadPath } from "./workloads.ts";

const queuedReply = z.object({ message: z.string(), deployment_uuid: text });
const deployReply = z.object({ deployments: z.tuple([queuedReply]) });

/** The id of the deployment that a request queued, or `skipped` if an identical one was already under way. */
type Queued = { deployment: string } | { skipped: true };

/** Posts a deploy of one resource. A full queue then means that nothing was queued, so the error has no `impact`. */
async function postForOne<Body>({ http }: Context, request: Omit<Request, "method">, shape: z.ZodType<Body>) {
  try {
    return await http.json({ method: "POST", ...request }, shape);
  } catch (error) {
    throw isQueueFull(error)
      ? new ProviderProblem(error.reason, error.message, { status: error.status })
      : error;
  }
}

function toRefusal(message: string): ProviderProblem {
  const reason = /^Unauthorized/.test(message) ? "permission_denied" : "upstream_error";
  return new ProviderProblem(reason, `Coolify answered 200 but deployed nothing: ${message}`);
}

function toQueued({ message, deployment_uuid }: z.infer<typeof queuedReply>): Queued {
  // The reply to a skipped request has a deployment id, but Coolify never stores that deployment.
  if (/already queued/i.test(message)) return { skipped: true };
  if (deployment_uuid) return { deployment: deployment_uuid };
  throw toRefusal(message);
}

export async function requestDeploy(context: Context, kind: WorkloadKind, uuid: string, force?: boolean) {
  // Up to 4.1, Coolify treats any value of `force` as true, even "false".
  const query = { uuid: checkedId(kind, uuid), force: force || undefined };
  const [first] = (await postForOne(context, { path: "/deploy", query }, deployReply)).deployments;
  if (kind === "application") return toQueued(first);
  if (/^Unauthorized/.test(first.message)) throw toRefusal(first.message);
  return {};
}

/** For the start, restart and rollback routes, which all queue a deployment and send the same reply. */
export async function requestDeployment(context: Context, request: Omit<Request, "method">): Promise<Queued> {
  return toQueued(await postForOne(context, request, queuedReply));
}

/** Deploys a given commit. Only the rollback route takes one, and it reuses an image only where a deploy would. */
export function requestCommit(context: Context, uuid: string, commit: string): Promise<Queued> {
  const request = { ...workloadPath("application", uuid, "/rollback"), json: { commit } };
  return needsVersion("4.3.0", "rollbacks", requestDeployment(context, request));
}
