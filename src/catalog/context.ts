import type { Connection } from "../config/types.ts";
import type { Redactor } from "../redact/redactor.ts";
import type { Prober } from "../upstream/probe.ts";
import type { Upstream } from "../upstream/types.ts";

/** What a provider gets to work with, for one connection and one time budget. */
export interface Context {
  connection: Connection;
  http: Upstream;
  /** Sees the whole result afterwards. Teach it the secrets that could turn up in text such as logs. */
  redactor: Redactor;
  /** Absent when probes are turned off. */
  probe: Prober | undefined;
  ref(kind: string, id: string): string;
}
