import { isDeepStrictEqual as same } from "node:util";
import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { isJsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { keysOf, type Path, valueAt } from "../../../provider-kit/caddy/json.ts";
import { parseReply } from "../../../transport/reply.ts";
import type { Method } from "../../../transport/types.ts";
import { spliceOf } from "../config/merge.ts";

export interface Snapshot {
  /** `null` when Caddy has no config. */
  config: unknown;
  /** The Etag of the whole config. The Etag of one list element would not change when the element's index does. */
  etag: string | undefined;
}

/** The smallest single request that turns one config into another. */
export interface ConfigRequest {
  method: Method;
  path: Path;
  before?: unknown;
  after?: unknown;
}

/** A key that reaches Caddy as one path segment, and is not its `...` operator. */
const ADDRESSABLE = /^(?!\.+$)[\w@.:*-]{1,255}$/;

const CONFIG = z.union([z.null(), z.custom(isJsonObject, "expected a config object")]);

export async function readConfig({ http, connection }: Context): Promise<Snapshot> {
  const reply = await http.send({ method: "GET", path: "/config/" });
  // A compressing proxy marks the Etag as weak, and Caddy rejects that form.
  return {
    config: parseReply(reply, CONFIG, connection.name),
    etag: reply.headers.etag?.replace(/^W\//, ""),
  };
}

export function requireEtag({ connection }: Context, { etag }: Snapshot): string {
  if (etag) return etag;
  throw new Problem(
    "unsupported",
    `"${connection.name}" sent no Etag, so a write could overwrite a concurrent change. Caddy 2.6 sends it as an ` +
      "HTTP trailer, which some proxies drop: connect directly, or upgrade Caddy.",
  );
}

/** Never uses `/load`, which ignores If-Match and can answer 200 for a config that it rejected. */
export async function writeConfig(context: Context, snapshot: Snapshot, after: unknown): Promise<void> {
  const edit = requestBetween(snapshot.config, after);
  // Caddy 2.6 cannot PUT at the end of a list, so that is a POST on the list itself.
  const path = edit.method === "POST" ? edit.path.slice(0, -1) : edit.path;
  await context.http.send({
    method: edit.method,
    path: "/config/{path}",
    params: { path },
    headers: { "if-match": requireEtag(context, snapshot) },
    json: edit.after,
  });
}

export function requestBetween(before: unknown, after: unknown, path: Path = []): ConfigRequest {
  if (before === undefined) return { method: "PUT", path, after };
  if (after === undefined) return { method: "DELETE", path, before };

  if (isJsonObject(before) && isJsonObject(after)) {
    const [key, ...others] = keysOf(before, after).filter(
      (k) => !same(valueAt(before, [k]), valueAt(after, [k])),
    );
    if (key !== undefined && others.length === 0 && ADDRESSABLE.test(key)) {
      return requestBetween(valueAt(before, [key]), valueAt(after, [key]), [...path, key]);
    }
  }
  // Caddy answers 200 to a write into a list that is directly inside another, and does nothing.
  if (Array.isArray(before) && Array.isArray(after) && typeof path.at(-1) === "string") {
    const { start, removed, added } = spliceOf(before, after);
    if (Math.max(removed.length, added.length) === 1) {
      const edit = requestBetween(removed[0], added[0], [...path, start]);
      return start === before.length ? { ...edit, method: "POST" } : edit;
    }
  }
  return { method: path.length === 0 ? "POST" : "PATCH", path, before, after };
}
