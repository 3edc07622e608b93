import type { Connection } from "../config/types.ts";
import type { Redactor } from "../redact/redactor.ts";
import type { LookUp, Prober } from "../upstream/probe.ts";
import type { Upstream } from "../upstream/types.ts";
import type { Resource } from "./resource.ts";

/** What a provider gets to work with, for one connection and one time budget. */
export interface Context {
  connection: Connection;
  http: Upstream;
  /** Sees the whole result afterwards. Teach it the secrets that could turn up in text such as logs. */
  redactor: Redactor;
  /** Both are absent when probes are turned off. */
  probe: Prober | undefined;
  lookUp: LookUp | undefined;
  /** Another kind of this connection, from the inventory's cache. A write's `prepare` must not rely on it. */
  list(kind: string): Promise<Resource[]>;
  ref(kind: string, id: string): string;
}
