import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Config, Connection } from "../../config/types.ts";
import { type Capability, lowest } from "../../core/capability.ts";
import type { Problem } from "../../core/problem.ts";
import type { ProviderEntry } from "../../provider-api/provider.ts";
import { Redactor } from "../../redact/redactor.ts";
import type { Change } from "../../store/change.ts";
import type { Journal } from "../../store/journal.ts";
import type { Store } from "../../store/store.ts";
import type { CallRequest } from "./call-scope.ts";
import type { Caller } from "./caller.ts";
import type { ConnectionHandle } from "./connection-handle.ts";
import { Log } from "./log.ts";

/** A change that this process is sending or polling. run/run.ts implements it. */
export interface ActiveRun {
  readonly change: Change;
  readonly finished: Promise<void>;
  /** Set if the journal could not be updated, so that it does not show the change's real outcome. */
  readonly journalProblem: Problem | undefined;
  /** Stops sending and polling. A request that is in flight still finishes, and is journalled. */
  stop(): void;
  /** Returns when the run ends, or as soon after `deadline` as the run is only waiting for the provider. */
  wait(request: CallRequest, deadline: number): Promise<void>;
}

/** The state that lives as long as the process. Providers and the store are loaded when a call first needs them. */
export class Engine {
  /** Masks the credentials. Each call has a child redactor, so secrets that one call sees are not shared with others. */
  readonly redactor: Redactor;
  readonly log: Log;
  /** By change id. */
  readonly runs = new Map<string, ActiveRun>();
  private readonly handles = new Map<string, Promise<ConnectionHandle>>();
  private openedStore: Promise<Store> | undefined;
  private readonly closing = new AbortController();

  constructor(
    readonly config: Config,
    readonly providers: readonly ProviderEntry[],
    private readonly parent?: Engine,
  ) {
    this.log = parent?.log ?? new Log(config.logLevel);
    this.redactor = new Redactor(parent?.redactor);
    if (parent) return;
    if (config.secret) this.redactor.learn(config.secret);
    if (config.databaseUrl) this.redactor.learnVariable("DATABASE_URL", config.databaseUrl);
  }

  /** Aborted once the engine starts to close. */
  get signal(): AbortSignal {
    return this.closing.signal;
  }

  capability(connection: Connection, caller: Caller): Capability {
    if (caller.person) return connection.capability ?? "full";
    const server = this.config.capability;
    return lowest(connection.capability ?? server ?? "read", server, caller.permissions?.capability);
  }

  entry(connection: Connection): ProviderEntry {
    const entry = this.providers.find(({ name }) => name === connection.provider);
    if (!entry) throw new Error(`No provider "${connection.provider}" is registered`);
    return entry;
  }

  /** The connections that a caller may use. */
  connectionsFor({ permissions, only, ownToken = false }: Caller): Connection[] {
    return this.config.connections.filter(
      ({ name, credential }) =>
        (credential?.from === "request") === ownToken &&
        (only ?? name) === name &&
        (permissions?.connections?.includes(name) ?? true),
    );
  }

  connect(connection: Connection): Promise<ConnectionHandle> {
    const handle = this.handles.get(connection.name) ?? this.openHandle(connection);
    this.handles.set(connection.name, handle);
    return handle;
  }

  /** An engine for one call with the caller's own token. It shares only the store and the log, so closing it drops the token. */
  withToken(connection: Connection, token: string | undefined, providers = this.providers): Engine {
    const connections = [{ ...connection, credential: { from: "request" as const, token } }];
    const engine = new Engine({ ...this.config, connections }, providers, this);
    if (token) engine.redactor.sent.learn(token);
    if (this.signal.aborted) engine.closing.abort();
    return engine;
  }

  store(): Promise<Store> {
    if (this.parent) return this.parent.store();
    this.openedStore ??= import("../../store/store.ts")
      .then(({ Store }) => Store.open(this.config))
      .catch((error: unknown) => {
        this.openedStore = undefined;
        throw error;
      });
    return this.openedStore;
  }

  /** Whether a store exists and may be opened. Reads ask first, so that they do not create an empty one. */
  hasStore(): boolean {
    if (this.signal.aborted) return false;
    const { databaseUrl, dataDir, secret } = this.config;
    if (databaseUrl && secret) return true;
    return existsSync(join(dataDir, databaseUrl ? "secret.key" : "journal.db"));
  }

  async journal(): Promise<Journal> {
    return (await this.store()).journal;
  }

  /** Stops all runs, and waits until their requests in flight are journalled. */
  async drain(): Promise<void> {
    this.closing.abort();
    await Promise.all([...this.runs.values()].map((run) => run.finished));
  }

  async close(): Promise<void> {
    await this.drain();
    const handles = await Promise.allSettled(this.handles.values());
    await Promise.all(handles.map((handle) => handle.status === "fulfilled" && handle.value.close()));
    const store = await this.openedStore?.catch(() => undefined);
    this.openedStore = undefined;
    await store?.close();
  }

  private async openHandle(connection: Connection): Promise<ConnectionHandle> {
    const entry = this.entry(connection);
    const [{ ConnectionHandle }, provider] = await Promise.all([
      import("./connection-handle.ts"),
      entry.load(connection),
    ]);
    return new ConnectionHandle(connection, entry, provider, this);
  }
}
