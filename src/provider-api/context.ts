import type { Connection } from "../config/types.ts";
import type { Attach } from "../core/media.ts";
import type { Redactor } from "../redact/redactor.ts";
import type { Tools } from "../transport/mcp/types.ts";
import type { DnsResolver, Prober } from "../transport/probe.ts";
import type { HttpClient } from "../transport/types.ts";
import type { Resource } from "./resource.ts";

/** Whose past is wanted: that of one resource, of some operations, or with neither of the whole connection. */
export interface JournalSubject {
  ref?: string;
  operations?: RegExp;
}

/** What a provider gets to work with, for one connection and one time budget. */
export interface Context {
  connection: Connection;
  http: HttpClient;
  /** Present for a provider that has `openTools`. */
  tools: Tools | undefined;
  /** Present where the caller can be given images and the like. */
  attach: Attach | undefined;
  /** Sees the whole result afterwards. Teach it the secrets that could turn up in text such as logs. */
  redactor: Redactor;
  /** Teaches it the secrets in the journal, such as replaced ones. Returns a caveat if that could not be read. */
  recall(subject: JournalSubject): Promise<string | undefined>;
  /** Whether the caller may run an operation, for a read that the call can do without. */
  permits(operation: string): boolean;
  /** Both are absent when probes are turned off. */
  probe: Prober | undefined;
  resolveDns: DnsResolver | undefined;
  /** Much of the request budget is used, so a cached list is better than a request, even at some delay. */
  isNearRateLimit: boolean;
  /** Another kind of this connection, from the inventory's cache. A write's `prepare` must not rely on it. */
  list(kind: string): Promise<Resource[]>;
  ref(kind: string, id: string): string;
}

/** For learning the secrets in a caller's arguments, which then stay masked even where a reply quotes them. */
export function forCallerArguments(context: Context): Context {
  return { ...context, redactor: context.redactor.sent };
}
