import type { Context } from "../catalog/context.ts";
import type { Operation } from "../catalog/operation.ts";
import type { Provider, ProviderEntry } from "../catalog/provider.ts";
import type { Resource, ResourceKind } from "../catalog/resource.ts";
import { resolveAccess } from "../config/credentials.ts";
import type { Config, Connection } from "../config/types.ts";
import { didYouMean } from "../core/nearest.ts";
import { Problem } from "../core/problem.ts";
import { formatRef } from "../core/ref.ts";
import { Inventory } from "../estate/inventory.ts";
import { Redactor } from "../redact/redactor.ts";
import { type Access, UpstreamClient } from "../upstream/client.ts";
import { createLookUp, createProber, type LookUp, type Prober } from "../upstream/probe.ts";

export interface ContextOptions {
  redactor: Redactor;
  signal?: AbortSignal;
  /** Milliseconds since the epoch; by default the connection's timeout from now. */
  deadline?: number;
  mayMutate?: boolean;
}

/** A connection in use: its provider, its client and what is cached for it. */
export class Link {
  readonly name: string;
  readonly address: string;
  readonly inventory: Inventory;
  private readonly client: UpstreamClient;
  private readonly probe: Prober | undefined;
  private readonly lookUp: LookUp | undefined;

  constructor(
    readonly connection: Connection,
    entry: ProviderEntry,
    readonly provider: Provider,
    private readonly config: Config,
    private readonly redactor: Redactor,
  ) {
    this.name = connection.name;
    this.address = connection.socketPath ?? connection.url;
    this.inventory = new Inventory(provider.cacheMs);
    this.client = new UpstreamClient(connection, entry.apiPath, provider.dialect, () => this.resolveAccess());
    const ownHosts = config.connections.map(({ url }) => new URL(url).hostname);
    this.probe = config.probes ? createProber(ownHosts, config.dnsServers) : undefined;
    this.lookUp = config.probes ? createLookUp(ownHosts, config.dnsServers) : undefined;
  }

  operation(id: string): Operation | undefined {
    return this.provider.operations.find((operation) => operation.id === id);
  }

  kind(name: string): ResourceKind {
    const kind = this.provider.kinds.find((candidate) => candidate.kind === name);
    if (kind) return kind;
    const names = this.provider.kinds.map((candidate) => candidate.kind);
    throw new Problem(
      "not_found",
      `"${this.name}" has no kind "${name}".${didYouMean(name, names)} It has: ${names.join(", ")}.`,
    );
  }

  ref(kind: string, id: string): string {
    return formatRef({ connection: this.name, kind, id });
  }

  context({ redactor, signal, deadline, mayMutate = false }: ContextOptions): Context {
    return {
      connection: this.connection,
      http: this.client.within({
        deadline: deadline ?? Date.now() + this.connection.timeoutMs,
        mayMutate,
        redactor,
        signal,
      }),
      redactor,
      probe: this.probe,
      lookUp: this.lookUp,
      list: (name) => this.list(this.kind(name), false),
      ref: (kind, id) => this.ref(kind, id),
    };
  }

  /** Callers share the request, so it has a budget of its own and no caller can cancel it. */
  list(kind: ResourceKind, fresh: boolean): Promise<Resource[]> {
    const load = async () => {
      const redactor = new Redactor(this.redactor);
      const resources = await kind.list(this.context({ redactor }));
      // Redacted before anything is matched against it, or a search could spell a secret out.
      return resources.map((resource) => ({ ...resource, name: redactor.text(resource.name) }));
    };
    return this.inventory.list(kind.kind, load, fresh);
  }

  close(): void {
    this.client.close();
  }

  private async resolveAccess(): Promise<Access> {
    const { token, headers, ca } = await resolveAccess(this.connection, this.config.env);
    for (const secret of [token ?? "", ...Object.values(headers)]) this.redactor.learn(secret);
    const authorization = token ? this.provider.dialect.authorize?.(token, this.connection) : undefined;
    return { headers: { ...headers, ...authorization }, ca };
  }
}
