import { ConfigEditor } from "../config/config-editor.ts";
import { describeInvalidName } from "../config/connection-name.ts";
import { resolveAccess } from "../config/credentials.ts";
import type { Config, Connection, Environment } from "../config/types.ts";
import { allows, type Capability } from "../core/capability.ts";
import type { JsonObject } from "../core/result.ts";
import { type ConnectionCheck, checkConnection } from "../engine/queries/health-check.ts";
import { CallScope } from "../engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../engine/runtime/caller.ts";
import { Engine } from "../engine/runtime/engine.ts";
import type { ProviderEntry } from "../provider-api/provider.ts";
import { storeInKeychain } from "./keychain-entry.ts";

export type TokenStore = "keychain" | "file";

export interface ConnectionDraft {
  name: string;
  provider: string;
  url?: string;
  user?: string;
  caFile?: string;
  certPath?: string;
  token?: string;
  /** Further settings, which the connection test found. */
  found?: JsonObject;
}

/** Adds one connection to the config file. Nothing is written before `save`. */
export class NewConnection {
  /** The configuration before the connection is added. */
  readonly config: Config;

  constructor(
    private readonly env: Environment,
    private readonly providers: ProviderEntry[],
  ) {
    this.config = this.open().load();
  }

  /**
   * Says why a name cannot be used. The name of an environment connection is free for the same provider: the new
   * connection then overrides it.
   */
  findNameError(name: string, provider: string): string | undefined {
    const invalid = describeInvalidName(name);
    if (invalid) return invalid;
    const existing = this.config.connections.find((connection) => connection.name === name);
    if (!existing || (existing.origin === "environment" && existing.provider === provider)) return undefined;
    return `There is a connection "${name}" already. Choose another name, or remove that one.`;
  }

  /** Throws if the token or a certificate is malformed. Sends nothing. */
  async validate(draft: ConnectionDraft): Promise<void> {
    await resolveAccess(this.withToken(draft).connection, this.env);
  }

  async testConnection(draft: ConnectionDraft): Promise<ConnectionCheck> {
    const { config, connection } = this.withToken(draft);
    const engine = new Engine(config, this.providers);
    try {
      const handle = await engine.connect({ ...connection, capability: "read" });
      return await checkConnection(new CallScope(engine, { caller: LOCAL_AGENT }), handle);
    } finally {
      await engine.close();
    }
  }

  /** Returns the saved connection, and advice for the user about its capability. */
  async save(draft: ConnectionDraft, store: TokenStore, capability: Capability) {
    const { editor } = this.applyDraft(draft);
    const { name, token, found, ...settings } = draft;
    try {
      editor.set(["connections", name], {
        ...settings,
        ...found,
        ...(token && (await this.storeToken(editor, name, token, store))),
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

  private withToken(draft: ConnectionDraft) {
    const { config, connection } = this.applyDraft(draft);
    const credential = draft.token === undefined ? undefined : { from: "input" as const, token: draft.token };
    return { config, connection: { ...connection, credential } };
  }

  /** Adds the draft to an unsaved copy of the config file. Throws if the result is not valid. */
  private applyDraft({ name, token, found, ...settings }: ConnectionDraft) {
    const editor = this.open();
    editor.set(["connections", name], { ...settings, ...found, tokenFile: token && "./not-stored-yet" });
    const config = editor.loadWithNewConnection();
    return { editor, config, connection: connectionIn(config, name) };
  }

  private async storeToken(editor: ConfigEditor, name: string, token: string, store: TokenStore) {
    if (store === "keychain") return { tokenKeychain: await storeInKeychain(name, token, this.env) };
    return { tokenFile: await editor.storeSecret(`${name}.token`, token) };
  }

  /**
   * Sets the server-wide capability if no other connection is affected. A connection's own capability also limits
   * people, who then cannot approve a plan above it.
   */
  private setCapability(editor: ConfigEditor, name: string, wanted: Capability): string | undefined {
    const { capability: ceiling, connections } = this.config;
    const inFile = this.open({ STACKHAND_CAPABILITY: undefined }).load().capability;
    const isDefault = wanted === (inFile ?? "read");
    const isServerWide = !inFile && connections.every((other) => other.name === name);
    if (!isDefault) editor.set(isServerWide ? ["capability"] : ["connections", name, "capability"], wanted);

    if (ceiling && !allows(ceiling, wanted)) {
      const setting = ceiling === inFile ? '"capability" at the top of that file' : "STACKHAND_CAPABILITY";
      return `The server-wide capability is a ceiling for every connection. To allow "${wanted}", raise ${setting}.`;
    }
    if (isDefault) return undefined;
    if (isServerWide) return "This capability is now the default and the ceiling for later connections too.";
    if (wanted === "full") return undefined;
    return "This capability is set on the connection itself, so it also limits what a person can approve there.";
  }
}

function connectionIn({ connections }: Config, name: string): Connection {
  const connection = connections.find((each) => each.name === name);
  if (!connection) throw new Error(`"${name}" is missing from the edited configuration`);
  return connection;
}
