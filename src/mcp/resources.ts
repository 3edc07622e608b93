import { unescape as percentDecode } from "node:querystring";
import { ProtocolError, ProtocolErrorCode, ResourceNotFoundError } from "@modelcontextprotocol/server";
import { isError, type NextCall, type Result } from "../core/result.ts";

const mimeType = "application/json";

export function listResources() {
  return {
    resources: [
      { uri: "stackhand://overview", name: "overview", description: "What the stack holds", mimeType },
    ],
  };
}

export function listResourceTemplates() {
  const description = "One resource, by name, domain or ref";
  return {
    resourceTemplates: [
      { uriTemplate: "stackhand://resource/{target}", name: "resource", description, mimeType },
    ],
  };
}

/** A resource is a read tool's result. The `coolify:` forms are those of Coolify's own MCP server. */
function callFor(uri: string): NextCall | undefined {
  if (/^(stackhand|coolify):\/\/overview$/.test(uri)) return { tool: "report", args: { topic: "overview" } };
  const [, target] = /^(?:stackhand:\/\/resource|coolify:\/\/application)\/(.+)$/.exec(uri) ?? [];
  return target ? { tool: "get", args: { target: percentDecode(target) } } : undefined;
}

export async function readResource(uri: string, call: (call: NextCall) => Promise<Result>) {
  const wanted = callFor(uri);
  const result = wanted && (await call(wanted));
  if (!result || result.reason === "not_found") throw new ResourceNotFoundError(uri, result?.message);
  if (isError(result))
    throw new ProtocolError(ProtocolErrorCode.InternalError, result.message ?? result.outcome);
  return { contents: [{ uri, mimeType, text: JSON.stringify(result) }] };
}
