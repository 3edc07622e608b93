import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http";

export interface SimRequest {
  method: string;
  /** As received: not decoded, not normalised, without the query. */
  path: string;
  /** A repeated parameter is an array. */
  query: Record<string, string | string[] | undefined>;
  headers: IncomingHttpHeaders;
  /** Parsed when it is JSON, else the text; undefined when empty. */
  body: unknown;
}

export interface RecordedRequest extends SimRequest {
  /** The template that matched, such as `/applications/{uuid}/stop`. */
  route: string | undefined;
  /** By what the route does, not by its method. */
  mutating: boolean;
  /** False when a fault, a guard or the router answered instead of the handler. */
  handled: boolean;
  /** Undefined until a reply is sent, so for good after a drop or a hang. */
  status: number | undefined;
}

export interface Reply {
  status: number;
  headers?: OutgoingHttpHeaders;
  /** A string or Buffer is sent as it is, anything else as JSON. */
  body?: unknown;
  trailers?: OutgoingHttpHeaders;
}

export interface Answer {
  reply: Reply;
  handled: boolean;
}

/** What a request would do. It is worked out before anything runs, so that faults can match on it. */
export interface Dispatch {
  route: string | undefined;
  mutating: boolean;
  run(): Answer | Promise<Answer>;
}

export function isSafeMethod(method: string): boolean {
  return method === "GET" || method === "HEAD" || method === "OPTIONS";
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
