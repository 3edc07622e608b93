import { ConfigEditor } from "../config/config-editor.ts";
import { resolveAccess } from "../config/credentials.ts";
import { quoteName } from "../config/literals.ts";
import { CONNECTION_NAME, CONNECTION_NAME_RULE } from "../config/schema.ts";
import { type Config, ConfigError, type Connection, type Environment } from "../config/types.ts";
import { allows, type Capability } from "../core/capability.ts";
import { Problem } from "../core/problem.ts";
import { type ConnectionCheck, checkConnection } from "../engine/queries/health-check.ts";
import { CallScope } from "../engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../engine/runtime/caller.ts";
import { Engine } from "../engine/runtime/engine.ts";
import type { ProviderEntry } from "../provider-api/provider.ts";
import { storeInKeychain } from "./keychain-entry.ts";

export type TokenStore = "keychain" | "file";

export interface Draft {
  name: string;
  provider: string;
  url?: string;
  user?: string;
  caFile?: string;
  token?: string;
}

/** Adds one connection to the config file. Nothing is written before `save`. */
export class NewConnection {
  /** As it was before. */
  readonly config: Config;

  constructor(
    private readonly env: Environment,
    private readonly providers: ProviderEntry[],
  ) {
    this.config = this.open().load();
  }

  /** A name from the environment is free for the same provider: the file's connection then takes its place. */
  faultOfName(name: string, provider: string): string | undefined {
    if (!CONNECTION_NAME.test(name))
      return `${quoteName(name)} cannot be a connection name. ${CONNECTION_NAME_RULE}`;
    const rival = this.config.connections.find((connection) => connection.name === name);
    if (!rival || (rival.origin === "environment" && rival.provider === provider)) return undefined;
    return `There is a connection "${name}" already. Choose another name, or remove that one.`;
  }

  /** Throws for a token or a CA file that no upstream could take. It sends nothing. */
  async checkForm(draft: Draft): Promise<void> {
    await resolveAccess(this.withToken(draft).connection, this.env);
  }

  async tryOut(draft: Draft): Promise<ConnectionCheck> {
    const { config, connection } = this.withToken(draft);
    const engine = new Engine(config, this.providers);
    try {
      const handle = await engine.connect({ ...connection, capability: "read" });
      return await checkConnection(new CallScope(engine, { caller: LOCAL_AGENT }), handle);
    } finally {
      await engine.close();
    }
  }

  /** Returns the connection as it was saved, and what a person should know about its capability. */
  async save(draft: Draft, store: TokenStore, capability: Capability) {
    const { editor } = this.drafted(draft);
    const { name, token, ...settings } = draft;
    try {
      editor.set(["connections", name], {
        ...settings,
        ...(token && (await this.keep(editor, name, token, store))),
      });
      const advice = this.setCapability(editor, name, capability);
      await editor.save();
      return { connection: connectionIn(editor.load(), name), advice };
    } finally {
      await editor.discardUnsaved();
    }
  }

  private open(overrides: Environment = {}): ConfigEditor {
    return new ConfigEditor({ ...this.env, ...overrides }, this.providers);
  }

  private withToken(draft: Draft) {
    const { config, connection } = this.drafted(draft);
    const credential = draft.token === undefined ? undefined : { from: "input" as const, token: draft.token };
    return { config, connection: { ...connection, credential } };
  }

  /** Throws if the file would not take the draft. It was valid before, so no line of it holds the fault. */
  private drafted({ name, token, ...settings }: Draft) {
    const editor = this.open();
    editor.set(["connections", name], { ...settings, tokenFile: token && "./not-stored-yet" });
    try {
      const config = editor.load();
      return { editor, config, connection: connectionIn(config, name) };
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      const fault = error.message.replace(editor.path, "").replace(/^:\d+: /, "");
      throw new Problem("invalid_arguments", `Nothing was added: ${fault}`);
    }
  }

  private async keep(editor: ConfigEditor, name: string, token: string, store: TokenStore) {
    if (store === "keychain") return { tokenKeychain: await storeInKeychain(name, token, this.env) };
    return { tokenFile: await editor.storeSecret(`${name}.token`, token) };
  }

  /**
   * A connection's own capability binds people too, who could then approve no plan beyond it. So the server's is
   * set where that touches no other connection.
   */
  private setCapability(editor: ConfigEditor, name: string, wanted: Capability): string | undefined {
    const { capability: ceiling, connections } = this.config;
    const inFile = this.open({ STACKHAND_CAPABILITY: undefined }).load().capability;
    const isDefault = wanted === (inFile ?? "read");
    const isServers = !inFile && connections.every((other) => other.name === name);
    if (!isDefault) editor.set(isServers ? ["capability"] : ["connections", name, "capability"], wanted);

    if (ceiling && !allows(ceiling, wanted)) {
      const setting = ceiling === inFile ? '"capability" at the top of that file' : "STACKHAND_CAPABILITY";
      return `The server's capability is a ceiling: for "${wanted}", raise ${setting}.`;
    }
    if (isDefault) return undefined;
    if (isServers) return "That is now the default and the ceiling for later connections too.";
    if (wanted === "full") return undefined;
    return "That is set on the connection itself, so it also limits what a person can approve there.";
  }
}

function connectionIn({ connections }: Config, name: string): Connection {
  const connection = connections.find((each) => each.name === name);
  if (!connection) throw new Error(`"${name}" did not reach the configuration`);
  return connection;
}
