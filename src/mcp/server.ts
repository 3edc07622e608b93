import { McpServer, type McpServerFactory, type ServerContext } from "@modelcontextprotocol/server";
import { isError } from "../core/result.ts";
import { VERSION } from "../core/version.ts";
import type { Caller } from "../engine/caller.ts";
import type { Engine } from "../engine/engine.ts";
import { callTool } from "../tools/call.ts";
import { instructionsFor, listTools } from "../tools/listing.ts";
import { Approval, verifyRequestState } from "./approval.ts";
import { getPrompt, listPrompts } from "./prompts.ts";
import { listResources, listResourceTemplates, readResource } from "./resources.ts";

/** Makes servers for either protocol revision. What they list is worked out once. */
export function serverFactory(engine: Engine, caller: Caller): McpServerFactory {
  const tools = listTools(engine, caller);
  const instructions = instructionsFor(engine, caller);

  return () => {
    const mcp = new McpServer(
      { name: "stackhand", version: VERSION },
      { instructions, requestState: { verify: verifyRequestState } },
    );
    // Raw handlers, because the SDK's own would reject arguments the way clients really send them.
    const { server } = mcp;
    server.registerCapabilities({ tools: {}, prompts: {}, resources: {} });
    server.setRequestHandler("prompts/list", listPrompts);
    server.setRequestHandler("prompts/get", ({ params }) => getPrompt(params.name, params.arguments));
    server.setRequestHandler("resources/list", listResources);
    server.setRequestHandler("resources/templates/list", listResourceTemplates);
    server.setRequestHandler("resources/read", ({ params }, { mcpReq }) =>
      readResource(params.uri, ({ tool, args }) =>
        callTool(engine, tool, args, { caller, signal: mcpReq.signal }),
      ),
    );
    server.setRequestHandler("tools/list", () => ({ tools }));
    server.setRequestHandler("tools/call", async ({ params }, context) => {
      const approval = new Approval(context, server.getClientCapabilities());
      const result = await callTool(engine, params.name, params.arguments, {
        caller,
        signal: context.mcpReq.signal,
        progress: progressReporter(context),
        askPerson: async (change, question) => approval.ask(change, question),
      });
      const question = await approval.unansweredQuestion();
      return (
        question ?? { content: [{ type: "text", text: JSON.stringify(result) }], isError: isError(result) }
      );
    });
    return mcp;
  };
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
