import { ProtocolErrorCode } from "@modelcontextprotocol/server";
import { isDeeperThan } from "../core/depth.ts";
import { MAX_DEPTH, readBatch } from "../mcp/batch.ts";
import type { HttpContext } from "./host-guard.ts";
import { Refusal } from "./refusal.ts";

const MAX_BYTES = 1024 * 1024;

/** Reads a request's JSON. An oversized body is refused without waiting for the rest of it. */
export async function readJson(c: HttpContext): Promise<unknown> {
  const tooLarge = () =>
    new Refusal(413, "The body is larger than 1 MiB.", { headers: { connection: "close" } });
  if (Number(c.req.header("content-length")) > MAX_BYTES) throw tooLarge();

  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of c.env.incoming.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    if (bytes > MAX_BYTES) throw tooLarge();
    chunks.push(chunk);
  }

  let body: unknown;
  try {
    body = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks)));
  } catch {
    throw new Refusal(400, "The body is not JSON in UTF-8.", { rpcCode: ProtocolErrorCode.ParseError });
  }
  if (isDeeperThan(body, MAX_DEPTH)) throw invalid(`The body is nested more than ${MAX_DEPTH} levels deep.`);
  return body;
}

/** Reads a request's JSON-RPC message or batch, and enforces the limits on batches. */
export async function readMessages(c: HttpContext): Promise<unknown> {
  const body = await readJson(c);
  const batch = Array.isArray(body) && readBatch(body);
  if (batch && "fault" in batch) throw invalid(batch.fault);
  return body;
}

function invalid(message: string): Refusal {
  return new Refusal(400, message, { rpcCode: ProtocolErrorCode.InvalidRequest });
}
