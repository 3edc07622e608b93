import type { JsonObject, NextCall } from "../core/result.ts";
import type { Call } from "./call.ts";
import type { Context } from "./context.ts";
import type { EnvironmentSource, SourceOptions } from "./environment-copy.ts";
import type { Exposure, Routing, SiteAddress } from "./exposure.ts";
import type { Relocation, WantedRelocation } from "./relocation.ts";
import type { Retirement, RetireOptions } from "./retirement.ts";
import type { Replacer, Rewrite } from "./rewrite.ts";
import type { Wiring } from "./role.ts";
import type { SequenceCall } from "./sequence.ts";

/** The common form of a resource, the same for all providers. Resources are cached, so never put a secret in one. */
export interface Resource {
  kind: string;
  id: string;
  name: string;
  /** The provider's state, with any detail after a colon: `running`, `running:unhealthy`. */
  status?: string;
  /** Lower-case host names, without scheme or port. */
  domains: string[];
  /** The IP addresses, networks, host names or `host:port` pairs that the resource can be found by. */
  addresses: string[];
  /** A tag is a label with an empty value. */
  labels?: Record<string, string>;
  /** Related resources on the same connection. */
  links: ResourceLink[];
  /** The `host:port` that a proxy on another machine can forward to. */
  endpoint?: string;
  /** The few facts that an operator wants in a summary. */
  details: JsonObject;
  wiring?: Wiring;
}

export interface ResourceLink {
  /** How the linked resource relates to this one, such as `server` or `project`. */
  relation: string;
  kind: string;
  id: string;
  name?: string;
}

export interface ResourceDetail {
  resource: Resource;
  /** The provider's own record, unmasked. The engine masks it, and reads `reveal` and secret references from it. */
  full: JsonObject;
  /** A warning if the record is misleading, such as by a stale status. */
  note?: string;
}

export interface Variable {
  name: string;
  /** Unmasked; `undefined` if the provider hides it. */
  value: string | undefined;
  preview: boolean;
  /** The flags that are set, such as `buildtime`. */
  flags: string[];
  /** Set if `value` refers to other variables. */
  references?: {
    /** The shared variables among them, each with its reference, such as `{{team.KEY}}`, and the operation that sets it. */
    shared: { name: string; reference: string; setWith: string }[];
    /** The unmasked value with the references filled in; `undefined` if one is hidden or is only known at deployment. */
    resolved: string | undefined;
  };
}

/** A variable that belongs to no one resource, and that other variables refer to. */
export interface SharedVariable {
  name: string;
  /** How a value refers to it. */
  reference: string;
  /** Whose it is, in words. A team has no ref. */
  owner: string;
  ref?: string;
}

/** The names of the project and the environment that a resource is in. */
export interface Membership {
  ref: string;
  groups: { project: string; environment: string };
}

export interface LogQuery {
  source?: "runtime" | "build";
  container?: string;
  /** How many of the last lines are needed. The provider may return more. */
  lines: number;
  /** Start each line with its RFC 3339 time and a space, if the provider can. The caller then masks the text. */
  timestamps?: boolean;
}

export interface Log {
  /** One string, not a list of lines, so that a secret that spans lines is still masked. */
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

/** Serves `find`, `get`, `logs`, `control`, `deploy`, `set_env` and `expose` for one kind. A missing member means `unsupported`. */
export interface ResourceKind {
  kind: string;
  /** These resources share their names with others, as deployments do. They are only listed by kind, and only found by ref. */
  secondary?: boolean;
  /** These resources name a domain without serving it, as a DNS record does. As a target, one that serves it wins. */
  describesDomains?: boolean;
  /** These resources are named after another, as a Docker host is after its server. As a target, any other kind wins. */
  borrowsNames?: boolean;
  /** These resources accept network connections, so `expose` can route a domain to one. */
  listens?: boolean;
  /** The columns that `find` shows if all matches are of this kind: fields of `Resource`, or keys of `details`. */
  columns?: string[];
  /** For each method below, the read operation that makes the same request, so that `allow` and `deny` apply. */
  operations: KindOperations;
  list(context: Context): Promise<Resource[]>;
  /** For DNS records, if `list` needs a request for each zone: the kind of the zones, and how to list one zone. */
  byZone?: { kind: string; list(context: Context, zone: Resource): Promise<Resource[]> };
  /** Throws `not_found` if the resource does not exist. */
  read(context: Context, id: string): Promise<ResourceDetail>;
  /** Lists the ids that have a tag, if `list` does not return tags. */
  tagged?(context: Context, tag: string): Promise<string[]>;
  variables?(context: Context, id: string): Promise<Variable[]>;
  /** Newest first. */
  history?(context: Context, id: string, since: Date | undefined): Promise<JsonObject[]>;
  metrics?(context: Context, id: string, since: Date | undefined): Promise<JsonObject>;
  logs?(context: Context, id: string, query: LogQuery): Promise<Log>;
  /** The values of `container` that `logs` needs to cover a resource, if it reads only one container at a time. */
  logContainers?(resource: Resource): string[];
  control?: Partial<Record<Action, (id: string) => Call>>;
  deploy?(id: string, options: DeployOptions): Call;
  /** Like `deploy`, and the call puts the running version back if the new one fails. See `SequenceCall.rollsBack`. */
  deployOrRollBack?(id: string, options: Pick<DeployOptions, "force">): Call;
  /** Builds the steps that add a domain to the resource, on its platform's built-in proxy. */
  expose?(context: Context, id: string, wanted: Exposure): Promise<Routing>;
  /** Builds the steps that take a domain or a path away from the resource, when it moves. Their undo must restore it. */
  unexpose?(context: Context, id: string, site: SiteAddress): Promise<SequenceCall[] | undefined>;
  /** Builds the steps that move the resource to another server of its platform. Refuses what would not survive that. */
  relocate?(context: Context, id: string, wanted: WantedRelocation): Promise<Relocation>;
  /** Plans the end of an application on its platform, with the databases that it uses there. */
  retire?(context: Context, id: string, options: RetireOptions): Promise<Retirement>;
  /** Reads an environment of a project, in order to copy it. */
  readForCopy?(context: Context, id: string, options: SourceOptions): Promise<EnvironmentSource>;
  env?: {
    edit(id: string, edit: VariableEdit): Call[];
    /** Builds the call that applies edited variables to the running resource, such as a restart. */
    activate(id: string): Call;
    /** Plans to replace a text, such as a password, wherever the resource has it. */
    rewrite?(context: Context, id: string, replacer: Replacer): Promise<Rewrite>;
  };
}
