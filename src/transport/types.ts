import type { IncomingHttpHeaders } from "node:http";
import type { Readable, Writable } from "node:stream";
import type * as z from "zod";
import type { Connection } from "../config/types.ts";
import type { FailureImpact } from "../core/problem.ts";
import type { Reason } from "../core/result.ts";

export type Method = "GET" | "HEAD" | "POST" | "PUT" | "PATCH" | "DELETE";

type Segment = string | number;
export type Scalar = string | number | boolean;

/** Called when each attempt's reply begins. The function that it returns receives the body's chunks. */
export type Listener = (
  status: number,
  headers: IncomingHttpHeaders,
) => ((chunk: Buffer) => void) | undefined;

export interface Request {
  method: Method;
  /** A template such as `/applications/{uuid}`. Never interpolate values: pass them in `params`. */
  path: string;
  /** A list stands for several segments. */
  params?: Record<string, Segment | readonly Segment[]>;
  /** A list repeats its key. */
  query?: Record<string, Scalar | readonly Scalar[] | undefined>;
  /** The name of one of the connection's `surfaces`, to use in place of its `url`. */
  surface?: string;
  headers?: Record<string, string>;
  json?: unknown;
  /** A body that is not JSON. */
  body?: { type: string; text: string };
  /** A body of any size, which is sent as it is read. Such a request is never retried. */
  upload?: Readable;
  /** Takes a successful reply's body, of any size, in place of `text` and `bytes`. Such a request is never retried. */
  download?: Writable;
  /** Needed only where the method misleads: a POST that reads, or a GET that changes something. */
  mutates?: boolean;
  /** For routes made for browsers: takes a reply that would be rejected, such as a web page. It may also throw. */
  accepts?(reply: Reply): boolean;
  listen?: Listener;
  /** Tighter than the client's own. `deadline` is in milliseconds since the epoch. */
  limits?: { attempts: number; replyBytes: number; deadline: number };
}

export interface Reply {
  status: number;
  /** Trailers included. */
  headers: IncomingHttpHeaders;
  text: string;
  /** The body before decoding, for a reply that is not text. */
  bytes: Buffer;
}

/** Both methods throw a `ProviderProblem` unless the reply is a complete 2xx that is not a web page, or is accepted. */
export interface HttpClient {
  send(request: Request): Promise<Reply>;
  json<Body>(request: Request, shape: z.ZodType<Body>): Promise<Body>;
}

/** A dialect's interpretation of an error reply. Omitted fields are derived from the status. */
export interface Explanation {
  reason?: Reason;
  /** The provider's error message and, if known, the fix. */
  message?: string;
  impact?: FailureImpact;
  /** The provider's error code. */
  code?: string;
  /** The valid values, if the reply lists them. */
  choices?: string[];
  /** Marks the error as temporary. A short wait is retried, and a long one is reported. */
  retryAfterMs?: number;
}

/** A provider's request limit for one account. */
export interface RateLimit {
  requests: number;
  /** Whole minutes. */
  windowMs: number;
  /** Capacity returns steadily, not all at the window's end. */
  refills?: boolean;
  /** Replies report the actual figures in `<prefix>-limit` and `<prefix>-remaining`, or `<prefix>-policy` and `<prefix>`. */
  headerPrefix?: string;
  /** Set if the provider limits each route separately. */
  route?: string;
}

/** How one provider's API authenticates, reports errors and limits requests. */
export interface Dialect {
  /** The rate limit that applies to a request, if any. */
  rateLimit?(request: Request): RateLimit | undefined;
  authorize?(token: string, connection: Connection): Record<string, string>;
  /** Failed logins get the caller's address blocked, so a rejected credential is never sent again. */
  blocksAfterFailedLogins?: boolean;
  explain(reply: Reply, connection: Connection): Explanation;
  /** Headers to retry a refused request with. They are tried once, and kept for the connection if they work. */
  renegotiate?(reply: Reply, connection: Connection): Record<string, string> | undefined;
}
