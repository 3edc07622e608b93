import { existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { codeOf, Problem } from "../core/problem.ts";
import { readConfigBytes } from "./file.ts";
import { removeMember, setMember } from "./jsonc-edit.ts";
import { loadConfig } from "./load.ts";
import { configPath } from "./paths.ts";
import { FILE_VERSION } from "./schema.ts";
import { type Config, ConfigError, type Environment, type ProviderSettings } from "./types.ts";
import { withoutUnset } from "./variables.ts";

const SECRETS_FOLDER = "secrets";
const BOM = "\uFEFF";

/** Changes the config file, and keeps its comments and layout. Nothing is written before `save`. */
export class ConfigEditor {
  readonly path: string;
  private readonly original: string | undefined;
  private text: string;
  /** Secret files that were written for settings that are not saved yet. */
  private unsaved: string[] = [];

  /** Throws a `ConfigError` if the file is not valid as it is. */
  constructor(
    private readonly env: Environment,
    private readonly providers: ProviderSettings[],
  ) {
    this.path = configPath(withoutUnset(env));
    this.original = this.read();
    this.text = this.original?.replace(/^\uFEFF/, "") ?? setMember("", ["version"], FILE_VERSION);
    this.load();
  }

  /** The configuration as it would be once saved. */
  load(): Config {
    return loadConfig(this.env, this.providers, { bytes: Buffer.from(this.text) });
  }

  /**
   * Like `load`, after a connection has been added. The file was valid before, so an error is in the new
   * connection, and is reported without a line number that the saved file does not have.
   */
  loadWithNewConnection(): Config {
    try {
      return this.load();
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      const cause = error.message.replace(this.path, "").replace(/^:\d+: /, "");
      throw new Problem("invalid_arguments", `Nothing was added: ${cause}`);
    }
  }

  set(path: string[], value: unknown): void {
    this.text = setMember(this.text, path, value);
  }

  remove(path: string[]): void {
    this.text = removeMember(this.text, path);
  }

  async save(): Promise<void> {
    this.load();
    if (this.read() !== this.original) {
      throw new Problem(
        "conflict",
        `${this.path} was changed by another program meanwhile, so nothing was written. Run the command again.`,
      );
    }
    if (this.original?.includes("\uFFFD")) {
      throw new Problem(
        "invalid_arguments",
        `${this.path} is not UTF-8, so editing would damage it. Save it as UTF-8.`,
      );
    }
    await write(this.path, (this.original?.startsWith(BOM) ? BOM : "") + this.text);
    this.unsaved = [];
  }

  /** Writes a secret to a file that only this user can read. Returns the path to put in the config file. */
  async storeSecret(name: string, value: string): Promise<string> {
    const path = this.secretPath(name);
    if (existsSync(path)) {
      throw new Problem(
        "conflict",
        `${path} already exists, and was not overwritten. Delete it, or choose another name.`,
      );
    }
    await write(path, `${value}\n`, 0o600);
    this.unsaved.push(name);
    return `./${SECRETS_FOLDER}/${name}`;
  }

  async discardUnsaved(): Promise<void> {
    for (const name of this.unsaved.splice(0)) await this.deleteSecret(name);
  }

  secretPath(name: string): string {
    return join(dirname(this.path), SECRETS_FOLDER, name);
  }

  async deleteSecret(name: string): Promise<void> {
    await rm(this.secretPath(name), { force: true });
  }

  private read(): string | undefined {
    const bytes = readConfigBytes(this.path, "STACKHAND_CONFIG");
    return bytes && new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  }
}

async function write(path: string, text: string, mode?: number): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFileAtomic(path, text, { mode });
  } catch (error) {
    throw new Problem("permission_denied", `${path} cannot be written (${codeOf(error)}). Check its folder.`);
  }
}
