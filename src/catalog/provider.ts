import type { Connection, ProviderSettings } from "../config/types.ts";
import type { SecretFieldRule } from "../redact/redactor.ts";
import type { Dialect } from "../upstream/types.ts";
import type { Context } from "./context.ts";
import type { Hop, Role } from "./estate.ts";
import type { Call, Operation } from "./operation.ts";
import type { Resource, ResourceKind } from "./resource.ts";
import type { Tariff, Upkeep } from "./upkeep.ts";

export interface Provider {
  dialect: Dialect;
  /** The engine applies it to what read operations return and to `ResourceDetail.full`. */
  isSecretField: SecretFieldRule;
  operations: Operation[];
  kinds: ResourceKind[];
  /** By kind. */
  roles?: Record<string, Role>;
  /** By kind. */
  upkeep?: Record<string, Upkeep>;
  /** `operation` is the read that this stands for, so that `allow` and `deny` bind it. */
  prices?: { operation: string; read(context: Context, resources: Resource[]): Promise<Tariff> };
  /** The hop that is down when the provider itself cannot be reached, if it is one. */
  itself?: Hop;
  /** How long its lists are reused, where upstream's request budget is too small for the usual 5 s. */
  cacheMs?: number;
  deployTag?(tag: string, options: { force?: boolean }): Call;
  /** Routes a domain to `host:port`. */
  expose?(domain: string, to: string): Call;
}

/** The tools that only some providers can serve. */
export type ProviderTool = "logs" | "control" | "deploy" | "set_env" | "expose";

/** The part of a provider that start-up needs. It must import nothing heavy: the rest comes with `load`. */
export interface ProviderEntry extends ProviderSettings {
  tools: ProviderTool[];
  /** With a connection, only what that connection reaches. */
  load(connection?: Connection): Promise<Provider>;
}
