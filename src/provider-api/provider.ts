import type { Connection, ProviderSettings } from "../config/types.ts";
import type { Redactor, SecretFieldRule } from "../redact/redactor.ts";
import type { ProviderClient } from "../transport/client.ts";
import type { ToolServer } from "../transport/mcp/types.ts";
import type { Dialect } from "../transport/types.ts";
import type { Call, OperationId } from "./call.ts";
import type { ContainerHost } from "./container-host.ts";
import type { Context } from "./context.ts";
import type { Routing, SiteAddress } from "./exposure.ts";
import type { HealthCheck } from "./health-check.ts";
import type { LostWrite, PastWrite } from "./lost-writes.ts";
import type { Operation, WriteOperation } from "./operation.ts";
import type { Redirect } from "./redirect.ts";
import type { Capacity, PriceList, ReportHooks } from "./report-hooks.ts";
import type { Membership, Resource, ResourceKind, SharedVariable } from "./resource.ts";
import type { Hop, Role } from "./role.ts";

/** The means to reach a provider that is an MCP server. They live as long as the connection. */
export interface ToolHost {
  connection: Connection;
  client: ProviderClient;
  /** The process-wide redactor. */
  redactor: Redactor;
  /** The environment of the connection's program, with its secrets read again on each call. */
  childEnvironment(): Promise<Record<string, string>>;
}

/** The operations that a provider lists at run time. */
export interface Discovery {
  operations: Operation[];
  /** The built-in operations that this connection cannot run: the reason, by id. */
  unavailable?: Record<string, string>;
}

export interface Provider {
  /** How the API authenticates, reports errors and limits requests. */
  dialect: Dialect;
  /** Picks the fields to mask in the results of read operations and in `ResourceDetail.full`. */
  isSecretField: SecretFieldRule;
  operations: Operation[];
  kinds: ResourceKind[];
  /** For `init` and `doctor`. Only reads. Throws if the provider cannot be reached or rejects the credential. */
  healthCheck?(context: Context): Promise<HealthCheck>;
  /** For a provider that can drop writes. Picks the lost ones from `writes`, in the order in which to make them again. */
  findLostWrites?(context: Context, writes: PastWrite[]): Promise<LostWrite[]>;
  /** Says what the provider silently leaves out of its lists for this credential. Called after every list, with its kinds. */
  omits?(context: Context, kinds: string[]): Promise<string | undefined>;
  /** For a provider that is an MCP server. Opens the client that operations get as `Context.tools`. */
  openTools?(host: ToolHost): ToolServer;
  /** For a provider that runs containers. Other providers get the result from `Context.containerHosts`. */
  containerHost?(context: Context): ContainerHost;
  discovery?: {
    /** The prefix of the ids of this connection's discovered operations. */
    prefix(connection: Connection): string;
    read(context: Context): Promise<Discovery>;
    /** Rebuilds enough of a discovered operation to check a journalled step, without a request. */
    recall(connection: Connection, id: string): WriteOperation;
  };
  /** By resource kind. `diagnose` and the workflows only see kinds that have a role. */
  roles?: Record<string, Role>;
  /** By resource kind. */
  reportHooks?: Record<string, ReportHooks>;
  /** For the cost report. `operation` is the read that makes the same request, so that `allow` and `deny` apply. */
  prices?: { operation: OperationId; read(context: Context, resources: Resource[]): Promise<PriceList> };
  /** For the capacity report, if the provider measures its own machine and lists no resource for it. */
  capacity?: { operation: OperationId; read(context: Context): Promise<Capacity> };
  /** For selectors, if the lists do not say which project a resource is in. */
  memberships?(context: Context): Promise<Membership[]>;
  /** For `find`. `unread` says, in a sentence each, whose variables could not be read. */
  sharedVariables?(context: Context): Promise<{ variables: SharedVariable[]; unread: string[] }>;
  /** Set if the API runs on a hop, as Caddy's does on the proxy. If the API is down, `diagnose` reports that hop. */
  ownHop?: Hop;
  /** How long lists are cached, if the rate limit is too low for the default of 5 s. */
  cacheMs?: number;
  /** Writes run one at a time even if their targets differ, as they must if each reloads the whole config. */
  serializesWrites?: boolean;
  /** Builds the call behind `deploy` with a `tag`. */
  deployTag?(tag: string, options: { force?: boolean }): Call;
  /** Builds the call behind `expose`, which routes a domain to `host:port`. */
  expose?(domain: string, to: string): Call;
  /** Takes the place of `expose` in a proxy that can also route one path. The rest of its domain must stay as it is. */
  exposeSite?(context: Context, site: SiteAddress, to: string): Promise<Routing>;
  /** Builds the steps that redirect a whole domain. Throws `unsupported` if the resource that it is to be on cannot. */
  redirect?(context: Context, wanted: Redirect): Promise<Routing>;
}

/** The tools that only some providers can serve. */
export type ProviderTool = "logs" | "control" | "deploy" | "set_env" | "expose";

/** The text that `init` shows to set a connection up. */
export interface SetupGuide {
  title: string;
  /** An example of the provider's URL. */
  example?: string;
  /** The prompt for the credential, including where to get one. */
  token?: string;
  /** What a person must know before choosing a capability. */
  caution?: string;
  /** The environment variables that define a connection without a config file. */
  variables?: string;
}

/** The part of a provider that every start loads. Keep its imports light: `load` imports the rest on first use. */
export interface ProviderEntry extends ProviderSettings {
  /** `init` only offers providers that have this. */
  guide?: SetupGuide;
  /** What to do if the health check fails, where the usual advice on tokens and addresses does not fit. */
  healthCheckFix?: string;
  tools: ProviderTool[];
  /** Given a connection, may leave out the operations that this connection cannot use. */
  load(connection?: Connection): Promise<Provider>;
}
