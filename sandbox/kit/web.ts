import type { Reply, SimRequest } from "./exchange.ts";

// The MCP SDK serves the web's requests and responses.

export function toWebRequest({ method, path, headers }: SimRequest, body: Buffer): Request {
  return new Request(`http://localhost${path}`, {
    method,
    headers: Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)]),
    body: body.length > 0 ? body.toString() : undefined,
  });
}

export async function toReply(response: Response): Promise<Reply> {
  const body = Buffer.from(await response.arrayBuffer());
  return { status: response.status, headers: Object.fromEntries(response.headers), body };
}
