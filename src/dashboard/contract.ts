import type { Capability, Effect } from "../core/capability.ts";
import type { Outcome, Result } from "../core/result.ts";

// Types shared by the dashboard's routes and pages. Times are milliseconds since the epoch.

export const CSRF_HEADER = "x-csrf-token";

export interface Status {
  version: string;
  revisions: string[];
  /** The number of tools offered to a `full` key. */
  toolCount: number;
  keyCount: number;
  connections: ConnectionRow[];
  clients: { name: string; calls: number; lastAt: number }[];
}

export interface ConnectionRow {
  name: string;
  provider: string;
  address: string;
  /** The highest capability that an agent can have. */
  capability: Capability;
  bridged: boolean;
}

export interface Health {
  healthy: boolean;
  ms: number;
  version?: string;
  /** Why the check failed, or which features this version or token lacks. */
  message?: string;
}

/** The views and actions available for a kind of resource. */
export interface Abilities {
  views: ("env" | "history" | "metrics" | "logs")[];
  actions: string[];
  deploys: boolean;
}

export interface ChangeRow {
  id: string;
  at: number;
  title: string;
  by: string;
  state: Outcome | "rejected" | "expired";
  effect: Effect;
  undoable: boolean;
  undone: boolean;
  approvedByPerson: boolean;
}

export interface ChangeDetail extends ChangeRow {
  /** Complete, unlike a tool's result, which is cut to size. */
  result: Result;
}

export interface ChangePage {
  changes: ChangeRow[];
  /** The id to pass as `before` for the next page. */
  next?: string;
}

export interface AuditRow {
  at: number;
  name?: string;
  address?: string;
  tool: string;
  subject?: string;
  outcome: string;
  reason?: string;
  change?: string;
  ms: number;
}

export interface KeyRecord {
  id: number;
  name: string;
  prefix: string;
  capability: Capability;
  connections?: string[];
  allow?: string[];
  spendLimit?: number;
  approval?: string;
  expiresAt: string | null;
  lastUsedAt: string | null;
  createdAt: string | null;
  warning?: string;
}

export interface BridgeRow {
  name: string;
  server: string;
  capability: Capability;
  state: "untried" | "answering" | "failing";
  answeredAt?: number;
  lastError?: { at: number; message: string };
  tools?: { tool: string; effect: Effect; description?: string }[];
}

/** The subset of JSON Schema that forms are built from. */
export interface FormSchema {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  default?: unknown;
  properties?: Record<string, FormSchema>;
  required?: string[];
  additionalProperties?: FormSchema | boolean;
  items?: FormSchema;
  anyOf?: FormSchema[];
  oneOf?: FormSchema[];
  allOf?: FormSchema[];
  $ref?: string;
  secret?: boolean;
  /** The value is a ref or name of a resource of this kind. */
  kind?: string;
}

/** A tool or an operation. */
export interface Runnable {
  id: string;
  summary: string;
  effect: Effect;
  schema: FormSchema;
  /** The connections that have this operation, if there are several. */
  connections?: string[];
}
