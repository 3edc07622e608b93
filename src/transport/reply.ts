import type * as z from "zod";
import { ProviderProblem } from "../core/problem.ts";
import type { Reply } from "./types.ts";

/** Parses JSON as `shape`, or returns undefined. For error bodies, which can have any form. */
export function tryParse<Body>(text: string, shape: z.ZodType<Body>): Body | undefined {
  try {
    return shape.safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}

/** The body of a successful reply, which must be JSON of this shape. */
export function parseReply<Body>(reply: Reply, shape: z.ZodType<Body>, connection: string): Body {
  const unexpected = (what: string) =>
    new ProviderProblem(
      "unexpected_response",
      `"${connection}" answered ${reply.status} with ${what}. Check that its url points at the API of a supported version.`,
      { impact: "unknown", status: reply.status },
    );

  let body: unknown;
  try {
    body = JSON.parse(reply.text);
  } catch {
    throw unexpected(reply.text === "" ? "an empty body" : "a body that is not JSON");
  }
  const parsed = shape.safeParse(body);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw unexpected(`JSON of an unexpected shape (at "${issue?.path.join(".")}": ${issue?.message})`);
}

export function isWebPage({ headers, text }: Reply): boolean {
  const start = text.slice(0, 200).trimStart();
  return headers["content-type"]?.includes("html") ? start.startsWith("<") : /^<(!doctype|html)/i.test(start);
}

export function retryAfterMs({ headers }: Reply): number | undefined {
  const value = headers["retry-after"];
  if (!value) return undefined;
  const milliseconds = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(milliseconds) ? undefined : Math.max(0, milliseconds);
}
