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
  /** Whether the route changes anything, whatever its HTTP method. */
  mutating: boolean;
  /** False when a fault, a guard or the router answered instead of the handler. */
  handled: boolean;
  /** Undefined until a reply is sent. It stays undefined if the request is dropped or hangs. */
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

/** A request's route and effect. They are found before the handler runs, so that faults can match on them. */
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
