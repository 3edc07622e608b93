import type { Connection, ProviderSettings } from "../config/types.ts";
import type { Redactor, SecretFieldRule } from "../redact/redactor.ts";
import type { ProviderClient } from "../transport/client.ts";
import type { ToolServer } from "../transport/mcp/types.ts";
import type { Dialect } from "../transport/types.ts";
import type { Call } from "./call.ts";
import type { Context } from "./context.ts";
import type { HealthCheck } from "./health-check.ts";
import type { Operation, WriteOperation } from "./operation.ts";
import type { PriceList, ReportHooks } from "./report-hooks.ts";
import type { Resource, ResourceKind } from "./resource.ts";
import type { Hop, Role } from "./role.ts";

/** What an MCP upstream is reached with, for as long as its connection is in use. */
export interface ToolHost {
  connection: Connection;
  client: ProviderClient;
  /** The whole process's. */
  redactor: Redactor;
  /** The environment of the connection's program, with its secrets looked up afresh. */
  childEnvironment(): Promise<Record<string, string>>;
}

/** The part of a catalog that only upstream can tell. */
export interface Discovery {
  operations: Operation[];
  /** Why this connection cannot run one of the provider's own operations, by id. */
  unavailable?: Record<string, string>;
}

export interface Provider {
  dialect: Dialect;
  /** The engine applies it to what read operations return and to `ResourceDetail.full`. */
  isSecretField: SecretFieldRule;
  operations: Operation[];
  kinds: ResourceKind[];
  /** For `init` and `doctor`. It only reads, and throws if upstream cannot be reached or refuses the credential. */
  healthCheck?(context: Context): Promise<HealthCheck>;
  /** What upstream leaves out of its lists for this credential, without a sign. Asked after every list. */
  omits?(context: Context): Promise<string | undefined>;
  /** For an upstream that is an MCP server. Its operations then find it in `Context.tools`. */
  openTools?(host: ToolHost): ToolServer;
  discovery?: {
    /** What the ids that it can yield on this connection start with. */
    prefix(connection: Connection): string;
    read(context: Context): Promise<Discovery>;
    /** Enough of such an operation to follow a step in the journal, without asking upstream. */
    recall(connection: Connection, id: string): WriteOperation;
  };
  /** By kind. */
  roles?: Record<string, Role>;
  /** By kind. */
  reportHooks?: Record<string, ReportHooks>;
  /** `operation` is the read that this stands for, so that `allow` and `deny` bind it. */
  prices?: { operation: string; read(context: Context, resources: Resource[]): Promise<PriceList> };
  /** The hop that is down when the provider itself cannot be reached, if it is one. */
  ownHop?: Hop;
  /** How long its lists are reused, where upstream's request budget is too small for the usual 5 s. */
  cacheMs?: number;
  /** Every write makes upstream push its whole config, so all take turns, whatever their targets. */
  serializesWrites?: boolean;
  deployTag?(tag: string, options: { force?: boolean }): Call;
  /** Routes a domain to `host:port`. */
  expose?(domain: string, to: string): Call;
}

/** The tools that only some providers can serve. */
export type ProviderTool = "logs" | "control" | "deploy" | "set_env" | "expose";

/** What a person is told in order to connect it. */
export interface SetupGuide {
  title: string;
  /** Of an address. */
  example?: string;
  /** The question for its credential, with where to get one. */
  token?: string;
  /** Those that make a connection without a config file. */
  variables?: string;
}

/** The part of a provider that start-up needs. It must import nothing heavy: the rest comes with `load`. */
export interface ProviderEntry extends ProviderSettings {
  /** `init` offers the providers that have one. */
  guide?: SetupGuide;
  tools: ProviderTool[];
  /** With a connection, only what that connection reaches. */
  load(connection?: Connection): Promise<Provider>;
}
