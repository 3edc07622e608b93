import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Request } from "../../../transport/types.ts";
import { isQueueFull } from "../dialect.ts";
import { checkedId } from "./ids.ts";
import { text } from "./shapes.ts";
import { needsVersion } from "./version.ts";
import { at, type WorkloadKind } from "./workloads.ts";

const answer = z.object({ message: z.string(), deployment_uuid: text });
const answers = z.object({ deployments: z.tuple([answer]) });

/** The id of the deployment that a request queued, or `skipped` if an identical one was already under way. */
type Queued = { deployment: string } | { skipped: true };

/** With a single target, a full queue means that nothing at all was queued. */
async function postForOne<Body>({ http }: Context, request: Omit<Request, "method">, shape: z.ZodType<Body>) {
  try {
    return await http.json({ method: "POST", ...request }, shape);
  } catch (error) {
    throw isQueueFull(error)
      ? new ProviderProblem(error.reason, error.message, { status: error.status })
      : error;
  }
}

function refusal(message: string): ProviderProblem {
  const reason = /^Unauthorized/.test(message) ? "permission_denied" : "upstream_error";
  return new ProviderProblem(reason, `Coolify answered 200 but deployed nothing: ${message}`);
}

function toQueued({ message, deployment_uuid }: z.infer<typeof answer>): Queued {
  // The id that comes with a skipped request was never stored.
  if (/already queued/i.test(message)) return { skipped: true };
  if (deployment_uuid) return { deployment: deployment_uuid };
  throw refusal(message);
}

export async function requestDeploy(context: Context, kind: WorkloadKind, uuid: string, force?: boolean) {
  // Up to 4.1 any value of `force` forces, "false" included.
  const query = { uuid: checkedId(kind, uuid), force: force || undefined };
  const [first] = (await postForOne(context, { path: "/deploy", query }, answers)).deployments;
  if (kind === "application") return toQueued(first);
  if (/^Unauthorized/.test(first.message)) throw refusal(first.message);
  return {};
}

/** Start, restart and rollback each queue a deployment, and answer alike. */
export async function requestDeployment(context: Context, request: Omit<Request, "method">): Promise<Queued> {
  return toQueued(await postForOne(context, request, answer));
}

/** The rollback route is the only one that takes a commit. It reuses an image only as a deploy would. */
export function requestCommit(context: Context, uuid: string, commit: string): Promise<Queued> {
  const request = { ...at("application", uuid, "/rollback"), json: { commit } };
  return needsVersion("4.3.0", "rollbacks", requestDeployment(context, request));
}
