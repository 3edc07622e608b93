export type Outcome = "ok" | "accepted" | "planned" | "refused" | "failed" | "unverified" | "indeterminate";

export type Verification = "confirmed" | "pending" | "unavailable" | "mismatch";

export const REASONS = [
  "invalid_arguments",
  "not_configured",
  "capability",
  "ambiguous",
  "not_found",
  "stale",
  "confirmation_mismatch",
  "credential_missing",
  "credential_rejected",
  "permission_denied",
  "conflict",
  "rate_limited",
  "timeout",
  "network_error",
  "too_large",
  "unexpected_response",
  "upstream_error",
  "unsupported",
  "verification_failed",
  "interrupted",
  "store_unavailable",
  "internal_error",
] as const;
export type Reason = (typeof REASONS)[number];

export type JsonObject = Record<string, unknown>;

/** A tool call that makes sense now, complete enough to be sent as it is. */
export interface NextCall {
  tool: string;
  args: JsonObject;
}

/** A source or a check that a result does not cover. */
export interface Unchecked {
  source: string;
  reason?: Reason;
  message: string;
}

export interface Table {
  columns: string[];
  rows: unknown[][];
}

export interface Result {
  outcome: Outcome;
  reason?: Reason;
  message?: string;
  change?: string;
  verification?: Verification;
  undoable?: boolean;
  confirm?: string;
  data?: unknown;
  total?: number;
  cursor?: string;
  unchecked?: Unchecked[];
  next?: NextCall[];
}

export function isError({ outcome }: Result): boolean {
  return outcome !== "ok" && outcome !== "accepted" && outcome !== "planned";
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isTable(value: unknown): value is Table {
  return isJsonObject(value) && Array.isArray(value.columns) && Array.isArray(value.rows);
}

/** A table names each key only once, which saves tokens. `columns` defaults to all keys that have a value in some row. */
export function toTable(records: readonly JsonObject[], columns?: readonly string[]): Table {
  const names = columns ?? new Set(records.flatMap((record) => definedKeys(record)));
  const list = [...names];
  return { columns: list, rows: records.map((record) => list.map((name) => record[name] ?? null)) };
}

function definedKeys(record: JsonObject): string[] {
  return Object.keys(record).filter((key) => record[key] !== undefined);
}
