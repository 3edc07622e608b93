import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";

/** An HTTP error response, sent before the request reaches MCP. */
export class Refusal extends HTTPException {
  constructor(
    status: ContentfulStatusCode,
    message: string,
    readonly more: { headers?: Record<string, string>; rpcCode?: number } = {},
  ) {
    super(status, { message });
  }
}

/** Readable both as Companion Hub's `{statusCode, message, path}` and as a JSON-RPC error. */
export function refuse(c: Context, { status, message, more }: Refusal): Response {
  const rpc = { jsonrpc: "2.0", id: null, error: { code: more.rpcCode ?? -32000, message } };
  return c.json(
    { statusCode: status, message, path: c.req.path, ...(more.rpcCode && rpc) },
    status,
    more.headers,
  );
}
