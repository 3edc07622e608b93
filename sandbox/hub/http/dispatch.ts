import { type Answer, isRecord, type Reply, type SimRequest } from "../../kit/exchange.ts";
import type { Dispatcher } from "../../kit/server.ts";
import type { World } from "../model/world.ts";
import type { Tool } from "../tools/tool.ts";
import { neededFor } from "./access.ts";
import { authenticate, createThrottle, httpError, isHostAllowed } from "./guards.ts";
import { answerDelete, answerGet, answerPost, rpcError, rpcMethodOf } from "./transport.ts";

export const ENDPOINT_PATH = "/api/mcp";

const METHODS = ["GET", "POST", "DELETE"];

function refused(reply: Reply): Answer {
  return { reply, handled: false };
}

export function createDispatcher(world: World, tools: Map<string, Tool>): Dispatcher {
  const throttle = createThrottle(world);

  async function answer(request: SimRequest, body: Buffer): Promise<Answer> {
    world.scheduler.advance();
    const { method, path } = request;
    if (!world.state.enabled || path.replace(/\/$/, "") !== ENDPOINT_PATH || !METHODS.includes(method)) {
      return refused(httpError(request, 404, `Cannot ${method} ${path}`));
    }
    const { blocked, headers } = throttle();
    const { reply, handled } = blocked
      ? refused(httpError(request, 429, "ThrottlerException: Too Many Requests"))
      : await admit(request, body);
    return { reply: { ...reply, headers: { ...headers, ...reply.headers } }, handled };
  }

  async function admit(request: SimRequest, body: Buffer): Promise<Answer> {
    const key = authenticate(world, request);
    if ("status" in key) return refused(key);
    if (request.method === "DELETE") return answerDelete(world, request);
    if (!isHostAllowed(world, request)) {
      return rpcError(403, -32000, `Invalid Host header: ${request.headers.host}`);
    }
    if (request.method === "GET") return answerGet(world, request);
    return answerPost({ world, tools, key }, request, body);
  }

  return (request, raw) => ({ ...classify(tools, request), run: () => answer(request, raw.body) });
}

function classify(tools: Map<string, Tool>, request: SimRequest) {
  const method = rpcMethodOf(request);
  const params = isRecord(request.body) ? request.body.params : undefined;
  if (method !== "tools/call" || !isRecord(params)) return { route: method, mutating: false };
  const route = String(params.name);
  const tool = tools.get(route);
  const args = isRecord(params.arguments) ? params.arguments : {};
  return { route, mutating: tool !== undefined && neededFor(tool, args) !== "read" };
}
