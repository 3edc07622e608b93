import type { ProviderEntry } from "../catalog/provider.ts";
import type { Config, Connection } from "../config/types.ts";
import { type Capability, lowest } from "../core/capability.ts";
import { didYouMean } from "../core/nearest.ts";
import { Problem } from "../core/problem.ts";
import { Redactor } from "../redact/redactor.ts";
import type { Journal } from "../store/journal.ts";
import type { Caller } from "./caller.ts";
import type { Link } from "./link.ts";
import { Log } from "./log.ts";
import type { Run } from "./run.ts";

/** What lasts as long as the process. Providers and the journal are loaded when a call first needs them. */
export class Engine {
  /** Knows the credentials, and the secrets that were written through this process. */
  readonly redactor = new Redactor();
  readonly log: Log;
  /** The changes that this process is sending or watching. */
  readonly runs = new Map<string, Run>();
  private readonly links = new Map<string, Promise<Link>>();
  private openedJournal: Promise<Journal> | undefined;
  private readonly closing = new AbortController();

  constructor(
    readonly config: Config,
    readonly providers: readonly ProviderEntry[],
  ) {
    this.log = new Log(config.logLevel);
    if (config.secret) this.redactor.learn(config.secret);
  }

  /** Aborted once the engine starts to close. */
  get signal(): AbortSignal {
    return this.closing.signal;
  }

  capability(connection: Connection, caller: Caller): Capability {
    if (caller.person) return connection.capability ?? "full";
    const server = this.config.capability;
    return lowest(connection.capability ?? server ?? "read", server);
  }

  entry(connection: Connection): ProviderEntry {
    const entry = this.providers.find(({ name }) => name === connection.provider);
    if (!entry) throw new Error(`No provider "${connection.provider}" is registered`);
    return entry;
  }

  async link(name: string): Promise<Link> {
    const connection = this.config.connections.find((candidate) => candidate.name === name);
    if (!connection) {
      const names = this.config.connections.map((candidate) => candidate.name);
      throw new Problem(
        "not_configured",
        `There is no connection "${name}".${didYouMean(name, names)} Configured: ${names.join(", ")}.`,
      );
    }
    const link = this.links.get(name) ?? this.openLink(connection);
    this.links.set(name, link);
    return link;
  }

  /** The named connection, or all of them. */
  linksFor(name?: string): Promise<Link[]> {
    const names = name === undefined ? this.config.connections.map((connection) => connection.name) : [name];
    return Promise.all(names.map((each) => this.link(each)));
  }

  journal(): Promise<Journal> {
    this.openedJournal ??= import("../store/journal.ts")
      .then(({ Journal }) => Journal.open(this.config.dataDir, this.config.secret))
      .catch((error: unknown) => {
        this.openedJournal = undefined;
        throw error;
      });
    return this.openedJournal;
  }

  /** Sends nothing more, and lets every write that is on its way reach the journal. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([...this.runs.values()].map((run) => run.finished));
    for (const link of await Promise.all(this.links.values())) link.close();
    const journal = await this.openedJournal?.catch(() => undefined);
    await journal?.close();
  }

  private async openLink(connection: Connection): Promise<Link> {
    const entry = this.entry(connection);
    const [{ Link }, provider] = await Promise.all([import("./link.ts"), entry.load(connection)]);
    return new Link(connection, entry, provider, this.config, this.redactor);
  }
}
