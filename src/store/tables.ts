import type { Kysely } from "kysely";

export interface ChangeRow {
  id: string;
  caller: string;
  created_at: number;
  request_id: string | null;
  request_hash: string | null;
  phase: "planned" | "open" | "closed";
  runner: string | null;
  lease_until: number;
  version: number;
  undone_by: string | null;
  /** The change's connections and operations, which decide who may see it. */
  footprint: string;
  record: string;
}

export interface KeyRow {
  id: number;
  name: string;
  prefix: string;
  hash: string;
  settings: string;
  created_at: number;
  last_used_at: number | null;
}

export interface Tables {
  formats: { version: number };
  changes: ChangeRow;
  change_targets: { ref: string; change_id: string; changed_at: number };
  /** The number of changes on each target, or in total for an empty `ref`. Maintained by triggers. */
  tallies: { ref: string; caller: string; footprint: string; changes: number };
  spending: { account: string; sequence: number; change_id: string; created_at: number; amount: string };
  keys: KeyRow;
  audit: { at: number; name: string; entry: string };
  ended_sessions: { nonce: string; at: number };
  sign_ins: { hash: string; kind: "link" | "session"; expires_at: number };
  rate_limits: { key: string; points: number; expire: number };
  turns: { record: string; runner: string; lease_until: number; ended_at: number | null };
  logins: { digest: string; rejected_at: number };
  settings: { name: string; value: string };
}

export type Database = Kysely<Tables>;

export type SqlDialect = "sqlite" | "postgres";
