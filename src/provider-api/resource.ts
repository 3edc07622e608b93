import type { JsonObject, NextCall } from "../core/result.ts";
import type { Call } from "./call.ts";
import type { Context } from "./context.ts";
import type { Wiring } from "./role.ts";
import type { SequenceCall } from "./sequence.ts";

/** The form in which every provider describes what it holds. It is cached, so it holds no secret. */
export interface Resource {
  kind: string;
  id: string;
  name: string;
  /** Upstream's state, then any detail after a colon: `running`, `running:unhealthy`. */
  status?: string;
  /** Lower-case host names, without scheme or port. */
  domains: string[];
  /** IP addresses, networks such as a /64, host names or `host:port` pairs by which it can be found. */
  addresses: string[];
  /** A tag is a label with an empty value. */
  labels?: Record<string, string>;
  /** Its neighbours on the same connection. */
  links: ResourceLink[];
  /** The `host:port` at which a proxy elsewhere can reach it. */
  endpoint?: string;
  /** The few facts that an operator wants in a summary. */
  details: JsonObject;
  wiring?: Wiring;
}

export interface ResourceLink {
  /** What the neighbour is to this resource: `server`, `project`, `upstream`. */
  relation: string;
  kind: string;
  id: string;
  name?: string;
}

export interface ResourceDetail {
  resource: Resource;
  /** Upstream's own record, unmasked: the engine masks it, and reads `reveal` and secret references from it. */
  full: JsonObject;
  /** Anything that makes the record misleading, such as a stale status. */
  note?: string;
}

export interface Variable {
  name: string;
  /** Unmasked; `undefined` when upstream hides it. */
  value: string | undefined;
  preview: boolean;
  /** The flags that are set, such as `buildtime`. */
  flags: string[];
}

export interface LogQuery {
  source?: "runtime" | "build";
  container?: string;
  /** How much of the tail is wanted. More may be returned. */
  lines: number;
}

export interface Log {
  /** In one piece, so that a secret of several lines is still recognised. */
  text: string;
  note?: string;
  next?: NextCall[];
}

export const ACTIONS = [
  "start",
  "stop",
  "restart",
  "enable",
  "disable",
  "maintenance_on",
  "maintenance_off",
  "backup",
] as const;
export type Action = (typeof ACTIONS)[number];

export interface DeployOptions {
  force?: boolean;
  rollbackTo?: string;
}

export interface VariableEdit {
  /** Values may still be secret references: pass them on in a secret argument, and the engine resolves them. */
  set: Record<string, string>;
  unset: string[];
  preview: boolean;
}

export interface KindOperations {
  list: string;
  read: string;
  variables?: string;
  history?: string;
  metrics?: string;
  logs?: string;
  buildLogs?: string;
}

/** How the short tools reach one kind of resource. A tool that finds no member for its job says `unsupported`. */
export interface ResourceKind {
  kind: string;
  /** Listed only when asked for by kind and reached only by ref, because it borrows another resource's name. */
  secondary?: boolean;
  /** It only describes its domains, as a record or certificate does. What serves a domain goes before it as a target. */
  describesDomains?: boolean;
  /** It takes connections, so a domain can lead to it. */
  listens?: boolean;
  /** What `find` shows beside the ref when all matches are of this kind: common fields or keys of `details`. */
  columns?: string[];
  /** The id of the read operation that each member stands for, so that `allow` and `deny` bind it too. */
  operations: KindOperations;
  list(context: Context): Promise<Resource[]>;
  /** For records, where `list` takes a request for each zone: the kind of those zones, and the records of one. */
  byZone?: { kind: string; list(context: Context, zone: Resource): Promise<Resource[]> };
  /** Throws `not_found` when there is none. */
  read(context: Context, id: string): Promise<ResourceDetail>;
  /** The ids that carry a tag, where `list` cannot tell. */
  tagged?(context: Context, tag: string): Promise<string[]>;
  variables?(context: Context, id: string): Promise<Variable[]>;
  /** Newest first. */
  history?(context: Context, id: string, since: Date | undefined): Promise<JsonObject[]>;
  metrics?(context: Context, id: string, since: Date | undefined): Promise<JsonObject>;
  logs?(context: Context, id: string, query: LogQuery): Promise<Log>;
  control?: Partial<Record<Action, (id: string) => Call>>;
  deploy?(id: string, options: DeployOptions): Call;
  /** Gives it a domain, through the proxy of its own platform. */
  expose?(context: Context, id: string, domain: string): Promise<SequenceCall[]>;
  env?: {
    edit(id: string, edit: VariableEdit): Call[];
    /** Makes the running resource pick its variables up. */
    activate(id: string): Call;
  };
}
