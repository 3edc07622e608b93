import { McpServer, type ServerContext } from "@modelcontextprotocol/server";
import { Attachments } from "../core/media.ts";
import { isError, type Result } from "../core/result.ts";
import { VERSION } from "../core/version.ts";
import type { CallRequest } from "../engine/runtime/call-scope.ts";
import type { Caller } from "../engine/runtime/caller.ts";
import type { Engine } from "../engine/runtime/engine.ts";
import { instructionsFor, listTools } from "../tools/listing.ts";
import { Approval, type StateCodec } from "./approval.ts";
import { getPrompt, listPrompts } from "./prompts.ts";
import { listResources, listResourceTemplates, readResource } from "./resources.ts";

/** `callTool`, bound to an engine and a caller. */
export type RunTool = (tool: string, args: unknown, request: Omit<CallRequest, "caller">) => Promise<Result>;

/** A server for either protocol revision. Over HTTP one is made for every request, so it must stay cheap. */
export function createServer(
  engine: Engine,
  caller: Caller,
  { run, codec }: { run: RunTool; codec: StateCodec },
): McpServer {
  const mcp = new McpServer(
    { name: "stackhand", version: VERSION },
    { instructions: instructionsFor(engine, caller), requestState: { verify: codec.verify } },
  );
  // Raw handlers, because the SDK's validation would reject the loosely typed arguments that real clients send.
  const { server } = mcp;
  server.registerCapabilities({ tools: {}, prompts: {}, resources: {} });
  server.setRequestHandler("tools/list", () => ({ tools: listTools(engine, caller) }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    const approval = new Approval(context, server.getClientCapabilities(), codec);
    const attachments = new Attachments();
    const result = await run(params.name, params.arguments, {
      signal: context.mcpReq.signal,
      progress: progressReporter(context),
      attach: attachments.attach,
      askPerson: async (change, question) => approval.ask(change, question),
    });
    const question = await approval.unansweredQuestion();
    const text = { type: "text" as const, text: JSON.stringify(result) };
    return question ?? { content: [text, ...attachments.items], isError: isError(result) };
  });
  server.setRequestHandler("prompts/list", listPrompts);
  server.setRequestHandler("prompts/get", ({ params }) => getPrompt(params.name, params.arguments));
  server.setRequestHandler("resources/list", listResources);
  server.setRequestHandler("resources/templates/list", listResourceTemplates);
  server.setRequestHandler("resources/read", ({ params }, { mcpReq }) =>
    readResource(params.uri, ({ tool, args }) => run(tool, args, { signal: mcpReq.signal })),
  );
  return mcp;
}

function progressReporter({ mcpReq }: ServerContext): ((message: string) => void) | undefined {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  return (message) => {
    const params = { progressToken, progress: ++progress, message };
    // The client may be gone, which must not disturb the change.
    mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
  };
}
