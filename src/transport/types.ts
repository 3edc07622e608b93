import type { IncomingHttpHeaders } from "node:http";
import type * as z from "zod";
import type { Connection } from "../config/types.ts";
import type { FailureImpact } from "../core/problem.ts";
import type { Reason } from "../core/result.ts";

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

type Segment = string | number;
export type Scalar = string | number | boolean;

/** Told of each attempt's reply as it begins. What it returns is given the body piece by piece. */
export type Listener = (
  status: number,
  headers: IncomingHttpHeaders,
) => ((chunk: Buffer) => void) | undefined;

export interface Request {
  method: Method;
  /** A template such as `/applications/{uuid}`. Never build it from a value: that is what `params` is for. */
  path: string;
  /** A list stands for several segments. */
  params?: Record<string, Segment | readonly Segment[]>;
  /** A list repeats its key. */
  query?: Record<string, Scalar | readonly Scalar[] | undefined>;
  /** Which of the connection's `surfaces` it goes to, if not to its `url`. */
  surface?: string;
  headers?: Record<string, string>;
  json?: unknown;
  /** A body that is not JSON. */
  body?: { type: string; text: string };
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
}

/** Both methods throw an `UpstreamProblem` unless the reply is a whole 2xx that is not a web page, or is accepted. */
export interface HttpClient {
  send(request: Request): Promise<Reply>;
  json<Body>(request: Request, shape: z.ZodType<Body>): Promise<Body>;
}

/** A provider's reading of an error reply. Whatever it leaves out is judged by the status. */
export interface Explanation {
  reason?: Reason;
  /** Upstream's complaint and, where it is known, the fix. */
  message?: string;
  impact?: FailureImpact;
  /** Upstream's own name for the error. */
  code?: string;
  /** The refusal passes with time. After a short pause the request is repeated; a long one is reported. */
  retryAfterMs?: number;
}

/** How many requests upstream takes from one account. */
export interface RateLimit {
  requests: number;
  /** A minute or an hour. */
  windowMs: number;
  /** What is used comes back steadily, not all at the window's end. */
  refills?: boolean;
  /** Replies tell the true figures in `<prefix>-limit` and `<prefix>-remaining`. */
  headerPrefix?: string;
  /** Where upstream counts each route apart. */
  route?: string;
}

/** How one provider's API authenticates, complains and limits requests. */
export interface Dialect {
  /** What a request counts against, if anything. */
  allowance?(request: Request): RateLimit | undefined;
  authorize?(token: string, connection: Connection): Record<string, string>;
  /** Failed logins get the caller's address blocked, so a credential is rejected at most once. */
  blocksAfterFailedLogins?: boolean;
  explain(reply: Reply, connection: Connection): Explanation;
  /** Headers that may get past this refusal. They are tried once, and kept for the connection if they work. */
  renegotiate?(reply: Reply, connection: Connection): Record<string, string> | undefined;
}
