import { createMcpHandler, McpServer, type Tool } from "@modelcontextprotocol/server";
import { isRecord } from "./kit/exchange.ts";
import { type Simulator, startServer } from "./kit/server.ts";
import { toReply, toWebRequest } from "./kit/web.ts";

const text = { type: "string" };

const TOOLS: Tool[] = [
  {
    name: "read_page",
    description: "Gives the text of a page.",
    inputSchema: { type: "object", properties: { title: text }, required: ["title"] },
    annotations: { readOnlyHint: true },
  },
  {
    name: "append_to_page",
    description: "Adds a line to a page, which it makes if need be.",
    inputSchema: {
      type: "object",
      properties: { title: text, line: text },
      required: ["title", "line"],
    },
    annotations: { readOnlyHint: false, destructiveHint: false },
  },
  {
    name: "delete_page",
    description: "Deletes a page for good.",
    inputSchema: { type: "object", properties: { title: text }, required: ["title"] },
    annotations: { readOnlyHint: false, destructiveHint: true },
  },
];

/** A small MCP server for the demo to bridge. */
export async function startWiki(): Promise<Simulator> {
  const pages = new Map([["Runbook", "If the blog is down, see whether web-2 is on."]]);

  function run(tool: string, title: string, line: string): string | undefined {
    if (tool === "delete_page") return pages.delete(title) ? "Deleted." : undefined;
    if (tool === "append_to_page") pages.set(title, `${pages.get(title) ?? ""}\n${line}`.trim());
    return pages.get(title);
  }

  const handler = createMcpHandler(() => {
    const mcp = new McpServer({ name: "wiki", version: "1" });
    mcp.server.registerCapabilities({ tools: {} });
    mcp.server.setRequestHandler("tools/list", () => ({ tools: TOOLS }));
    mcp.server.setRequestHandler("tools/call", ({ params: { name, arguments: args = {} } }) => {
      const answer = run(name, String(args.title), String(args.line));
      const said = answer ?? `There is no such page. There are: ${[...pages.keys()].join(", ")}.`;
      return { content: [{ type: "text", text: said }], isError: answer === undefined };
    });
    return mcp;
  });

  return startServer((request, raw) => ({
    route: isRecord(request.body) ? String(request.body.method) : undefined,
    mutating: false,
    run: async () => ({
      reply: await toReply(await handler.fetch(toWebRequest(request, raw.body))),
      handled: true,
    }),
  }));
}
