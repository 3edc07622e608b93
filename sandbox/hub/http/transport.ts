import { createMcpHandler, isLegacyRequest } from "@modelcontextprotocol/server";
import { type Answer, isRecord, type Reply, type SimRequest } from "../../kit/exchange.ts";
import { toReply, toWebRequest } from "../../kit/web.ts";
import type { World } from "../model/world.ts";
import { createServer, type Visit } from "./mcp-server.ts";
import { isLiveSession, openSession, sessionIdOf, touchSession } from "./sessions.ts";

/** The Hub never sends anything on this stream, so it ends at once and asks for a late reconnect. */
const IDLE_STREAM: Reply = {
  status: 200,
  headers: { "content-type": "text/event-stream" },
  body: "retry: 60000\n\n",
};

export function rpcError(status: number, code: number, message: string): Answer {
  return { reply: { status, body: { jsonrpc: "2.0", error: { code, message }, id: null } }, handled: false };
}

function sessionNotFound(): Answer {
  return rpcError(404, -32001, "Session not found. Send initialize without a session id.");
}

export function rpcMethodOf({ body }: SimRequest): string | undefined {
  return isRecord(body) && typeof body.method === "string" ? body.method : undefined;
}

export function answerGet(world: World, request: SimRequest): Answer {
  return isLiveSession(world, sessionIdOf(request))
    ? { reply: IDLE_STREAM, handled: true }
    : sessionNotFound();
}

export function answerDelete(world: World, request: SimRequest): Answer {
  world.state.sessions.delete(sessionIdOf(request) ?? "");
  return { reply: { status: 204 }, handled: true };
}

export async function answerPost(
  caller: Pick<Visit, "world" | "tools" | "key">,
  request: SimRequest,
  body: Buffer,
): Promise<Answer> {
  const { world } = caller;
  const web = toWebRequest(request, body);
  const inSession = await isLegacyRequest(web);
  const visit = { ...caller, inSession, ranTool: false };
  if (!inSession && world.settings.revisions === "both") return serve(visit, request, web);

  const id = sessionIdOf(request);
  const opens = rpcMethodOf(request) === "initialize";
  if (id === undefined && !opens) {
    return rpcError(400, -32000, "Missing Mcp-Session-Id header. Send initialize first.");
  }
  if (id !== undefined) {
    if (!isLiveSession(world, id)) return sessionNotFound();
    touchSession(world, id);
    if (opens) return rpcError(400, -32600, "Invalid Request: Server already initialized");
  }
  if (!inSession) return rpcError(400, -32000, "Bad Request: Unsupported protocol version");

  const { reply, handled } = await serve(visit, request, web);
  if (reply.status !== 200) return { reply, handled };
  const headers = { ...reply.headers, "mcp-session-id": id ?? openSession(world) };
  return { reply: { ...reply, headers }, handled };
}

/** A session holds nothing but its id, so the SDK's stateless serving does for both revisions. */
async function serve(visit: Visit, request: SimRequest, web: Request): Promise<Answer> {
  const handler = createMcpHandler(() => createServer(visit));
  try {
    const response = await handler.fetch(web);
    return {
      reply: await toReply(response),
      handled: rpcMethodOf(request) === "tools/call" ? visit.ranTool : response.ok,
    };
  } catch {
    return rpcError(500, -32603, "Internal error");
  } finally {
    await handler.close();
  }
}
