import { setTimeout as sleep } from "node:timers/promises";
import type { z } from "zod";
import type { Reply } from "../../kit/exchange.ts";
import { Refusal } from "../model/refusal.ts";
import type { World } from "../model/world.ts";

export interface Call {
  world: World;
  /** The value of the route's placeholder. */
  name: string;
  query: URLSearchParams;
  body: unknown;
  /** The body before it is parsed. */
  bytes: Buffer;
}

/** By method and path, such as `POST /containers/{name}/stop`. The first route that matches answers. */
export type Routes = Record<string, (call: Call) => Reply | Promise<Reply>>;

const POLL_MS = 5;

export const ok = (body?: unknown): Reply => ({ status: 200, body });
export const NO_CONTENT: Reply = { status: 204 };
export const NOT_MODIFIED: Reply = { status: 304 };

/** Events and the progress of a pull are one JSON object a line. */
export function jsonLines(entries: unknown[], ending = "\n"): Reply {
  const body = entries.map((entry) => JSON.stringify(entry) + ending).join("");
  return { status: 200, headers: { "content-type": "application/json" }, body };
}

export function isSet(query: URLSearchParams, name: string): boolean {
  return !["", "0", "no", "false", "none"].includes(query.get(name)?.toLowerCase() ?? "");
}

export function parseBody<T>(schema: z.ZodType<T>, body: unknown): T {
  if (body === undefined) throw new Refusal(500, "EOF");
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  throw new Refusal(500, `json: cannot unmarshal field ${result.error.issues[0]?.path.join(".")}`);
}

/** Reads Unix seconds, with or without a fraction, as milliseconds. */
export function parseTime(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (!text) return undefined;
  if (!/^\d+(\.\d+)?$/.test(text))
    throw new Refusal(500, `strconv.ParseInt: parsing "${text}": invalid syntax`);
  return Math.round(Number(text) * 1000) || undefined;
}

/** Holds a reply back while the engine works on. */
export async function waitUntil(world: World, isDone: () => boolean): Promise<void> {
  while (!isDone() && !world.isClosed) {
    await sleep(POLL_MS);
    world.jobs.advance();
  }
}

/** Without a terminal, each piece of output has a header with its stream and length. */
export function encodeOutput(pieces: { stream: "stdout" | "stderr"; text: string }[], tty: boolean): Buffer {
  return Buffer.concat(
    pieces.flatMap(({ stream, text }) => {
      if (tty) return [Buffer.from(text.replace(/\r?\n/g, "\r\n"))];
      const [header, bytes] = [Buffer.alloc(8), Buffer.from(text)];
      header.writeUInt8(stream === "stdout" ? 1 : 2);
      header.writeUInt32BE(bytes.length, 4);
      return [header, bytes];
    }),
  );
}
