import type { Capability, Effect } from "../core/capability.ts";
import type { Outcome, Result } from "../core/result.ts";

// What the dashboard's routes and its pages agree on. Times are milliseconds since the epoch.

export const CSRF_HEADER = "x-csrf-token";

export interface Status {
  version: string;
  revisions: string[];
  /** Those that a `full` key is offered. */
  toolCount: number;
  keyCount: number;
  connections: ConnectionRow[];
  clients: { name: string; calls: number; lastAt: number }[];
}

export interface ConnectionRow {
  name: string;
  provider: string;
  address: string;
  /** The most that an agent may do. */
  capability: Capability;
  bridged: boolean;
}

export interface Health {
  healthy: boolean;
  ms: number;
  version?: string;
  /** Why it fails, or what this version or token lacks. */
  message?: string;
}

/** What the pages can offer for a kind of resource. */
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
  /** Whole, where a tool's result would be cut. */
  result: Result;
}

export interface ChangePage {
  changes: ChangeRow[];
  /** The change before which the next page begins. */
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

/** As much of JSON Schema as a form is made from. */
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
  /** It takes a ref or a name of this kind. */
  kind?: string;
}

/** A tool or an operation. */
export interface Runnable {
  id: string;
  summary: string;
  effect: Effect;
  schema: FormSchema;
  /** For an operation: the connections that have it, where there is a choice. */
  connections?: string[];
}
