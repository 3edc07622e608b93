import { randomBytes } from "node:crypto";
import { urlToHttpOptions } from "node:url";
import * as z from "zod";
import { messageOf, Problem } from "../core/problem.ts";
import { type Result, toTable } from "../core/result.ts";
import type { Engine } from "../engine/runtime/engine.ts";
import { exchange } from "../transport/exchange.ts";
import { tryParse } from "../transport/reply.ts";
import type { Reply } from "../transport/types.ts";

const TIMEOUT_MS = 5000;
const READ_TIMEOUT_MS = 60_000;

const toolList = z.object({
  tools: z.array(
    z.object({
      name: z.string(),
      inputSchema: z.object({
        properties: z.object({ connection: z.object({ enum: z.array(z.string()).optional() }).optional() }),
      }),
    }),
  ),
});
const toolResult = z.object({ content: z.tuple([z.object({ text: z.string() })]) });
const findResult = z.object({
  outcome: z.string(),
  message: z.string().optional(),
  unchecked: z.array(z.object({ message: z.string() })).optional(),
});

export interface Target {
  url: URL;
  /** The certificate to trust for a local gateway, whatever host it names. */
  ownCertificate?: string;
}

async function send(
  { url, ownCertificate }: Target,
  path: string,
  headers = {},
  body?: unknown,
): Promise<Reply> {
  const address = new URL(url.pathname.replace(/((\/api)?\/mcp|\/healthz)?\/?$/, "") + path, url);
  const trust = ownCertificate && {
    ca: ownCertificate,
    allowPartialTrustChain: true,
    checkServerIdentity: () => undefined,
  };
  const options = {
    ...urlToHttpOptions(address),
    ...trust,
    method: body ? "POST" : "GET",
    headers: { accept: "application/json", "content-type": "application/json", ...headers },
    signal: AbortSignal.timeout(body ? READ_TIMEOUT_MS : TIMEOUT_MS),
  };
  const reply = await exchange(options, body ? JSON.stringify(body) : undefined).catch((error: unknown) => {
    throw new Problem(
      "network_error",
      `${address} does not answer (${messageOf(error)}). Start stackhand serve, or pass --url.`,
    );
  });
  if (reply.status < 300) return reply;
  const said = tryParse(reply.text, z.object({ message: z.string() }))?.message ?? "";
  const fix = reply.status === 401 ? ". Set STACKHAND_KEY to a key of that gateway." : "";
  throw new Problem("upstream_error", `${address} answered ${reply.status}. ${said}${fix}`.trim());
}

export async function checkHealth(target: Target): Promise<Result> {
  const { text } = await send(target, "/healthz");
  if (tryParse(text, z.object({ status: z.literal("ok") })))
    return { outcome: "ok", message: `${target.url.origin} is up.` };
  throw new Problem(
    "unexpected_response",
    `The server at ${target.url.origin} is not Stackhand. Pass --url.`,
  );
}

/** Runs an MCP handshake and one read on each connection. Without a key, creates a temporary one. */
export async function checkDeeply(
  target: Target,
  engine: () => Engine,
  key: string | undefined,
): Promise<Result> {
  await checkHealth(target);
  if (key) return readEachConnection(target, key);
  const { keys } = await engine().store();
  const name = `healthcheck-${randomBytes(4).toString("hex")}`;
  const made = await keys.create(name, { capability: "read", expiresAt: Date.now() + 2 * READ_TIMEOUT_MS });
  try {
    return await readEachConnection(target, made.key);
  } finally {
    await keys.revoke(made.id);
  }
}

async function readEachConnection(target: Target, key: string): Promise<Result> {
  const headers: Record<string, string> = { authorization: `Bearer ${key}` };
  let id = 0;
  const request = async <Body>(method: string, params: unknown, shape: z.ZodType<Body>): Promise<Body> => {
    const reply = await send(target, "/mcp", headers, { jsonrpc: "2.0", id: ++id, method, params });
    if (reply.headers["mcp-session-id"]) headers["mcp-session-id"] = String(reply.headers["mcp-session-id"]);
    const parsed = tryParse(reply.text, z.object({ result: z.unknown() }));
    const result = shape.safeParse(parsed?.result);
    if (result.success) return result.data;
    throw new Problem("unexpected_response", `The reply to ${method} has an unexpected shape.`);
  };

  const clientInfo = { name: "stackhand-healthcheck", version: "1" };
  await request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo }, z.object({}));
  await send(target, "/mcp", headers, { jsonrpc: "2.0", method: "notifications/initialized" });
  const { tools } = await request("tools/list", {}, toolList);
  const names = tools.find(({ name }) => name === "find")?.inputSchema.properties.connection?.enum ?? [
    undefined,
  ];

  const rows = await Promise.all(
    names.map(async (connection) => {
      const { content } = await request(
        "tools/call",
        { name: "find", arguments: { connection, limit: 1 } },
        toolResult,
      );
      const { outcome = "failed", message, unchecked } = tryParse(content[0].text, findResult) ?? {};
      const fault = outcome === "ok" ? unchecked?.[0]?.message : (message ?? outcome);
      return { connection: connection ?? "(the only one)", healthy: fault === undefined, fault };
    }),
  );
  if (rows.every(({ healthy }) => healthy)) return { outcome: "ok", data: toTable(rows) };
  return {
    outcome: "failed",
    reason: "upstream_error",
    message: "Not every connection could be read.",
    data: toTable(rows),
  };
}
