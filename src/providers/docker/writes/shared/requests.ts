import { Problem, ProviderProblem } from "../../../../core/problem.ts";
import type { Context } from "../../../../provider-api/context.ts";
import { MAX_REPLY_BYTES } from "../../../../transport/exchange.ts";
import { mutates } from "../../../../transport/retry.ts";
import type { Request } from "../../../../transport/types.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { settingsOf } from "./settings.ts";

const DEFAULT_STOP_SECONDS = 10;
/** Also for a container whose stop timeout is -1, which means no limit. */
const MAX_STOP_MS = 30 * 60_000;
const MAX_ATTEMPTS = 3;

/** The members of a write whose `send` may take minutes. Each of its requests has a shorter timeout of its own. */
export const LONG_SEND = { replyTimeoutMs: 3 * 60 * 60_000, outlastsCall: true };

/** Gives a request this much time beyond the connection's timeout. */
export function allowing({ connection }: Context, extraMs: number): NonNullable<Request["limits"]> {
  const deadline = Date.now() + connection.timeoutMs + extraMs;
  return { attempts: MAX_ATTEMPTS, replyBytes: MAX_REPLY_BYTES, deadline };
}

/**
 * Runs the body of a `LONG_SEND`, with the connection's timeout for each request that sets no `limits`.
 * Once one request has changed something, the refusal of a later one no longer means that nothing has changed.
 */
export async function sendRequests<Receipt>(
  context: Context,
  send: (context: Context) => Promise<Receipt>,
): Promise<Receipt> {
  let hasWritten = false;
  async function track<Value>(request: Request, make: (request: Request) => Promise<Value>) {
    const value = await make({ limits: allowing(context, 0), ...request });
    hasWritten ||= mutates(request);
    return value;
  }
  const http: Context["http"] = {
    send: (request) => track(request, (limited) => context.http.send(limited)),
    json: (request, shape) => track(request, (limited) => context.http.json(limited, shape)),
  };
  try {
    return await send({ ...context, http });
  } catch (error) {
    const claimsNoChange = !(error instanceof ProviderProblem) || error.impact === "none";
    if (!hasWritten || !(error instanceof Problem) || !claimsNoChange) throw error;
    throw new ProviderProblem(error.reason, error.message, { impact: "finished" });
  }
}

function stopTimeoutMs(container: ContainerDetail): number {
  const seconds = settingsOf(container).Config.StopTimeout ?? DEFAULT_STOP_SECONDS;
  return seconds < 0 ? MAX_STOP_MS : Math.min(seconds * 1000, MAX_STOP_MS);
}

/** A stop or a restart takes up to the container's own stop timeout, after which the engine kills it. */
export async function sendAction(
  context: Context,
  container: ContainerDetail,
  action: "start" | "stop" | "restart" | "unpause",
): Promise<void> {
  const stops = action === "stop" || action === "restart";
  await context.http.send({
    method: "POST",
    path: `/containers/{id}/${action}`,
    params: { id: container.id },
    limits: allowing(context, stops ? stopTimeoutMs(container) : 0),
    // 304 means that the container already has that state.
    accepts: ({ status }) => status === 304,
  });
}

/** The engine refuses to start a paused container. */
export function sendStart(context: Context, container: ContainerDetail): Promise<void> {
  return sendAction(context, container, container.state === "paused" ? "unpause" : "start");
}

/** Never forces, so the engine refuses a running container. Its volumes stay. */
export async function deleteContainer({ http }: Context, id: string): Promise<void> {
  await http.send({ method: "DELETE", path: "/containers/{id}", params: { id } });
}
