import { existsSync, realpathSync } from "node:fs";
import { userInfo } from "node:os";
import { basename, delimiter, resolve } from "node:path";
import { listSecretSources } from "../config/credentials.ts";
import { configPath, dataFolder, homeFolder, pathVariable } from "../config/paths.ts";
import type { Config, Connection, Environment, ProviderSettings } from "../config/types.ts";
import { findOnPath, listPathFolders } from "./programs.ts";

export const ENTRY_NAME = "stackhand";

/** The command with which a client starts this installation. It holds paths and addresses, never a credential. */
export interface LaunchEntry {
  /** The entry's name. */
  name: string;
  command: string;
  args: string[];
  env: Record<string, string>;
}

export interface LaunchEntryOptions {
  /** The script as it was started, which may be a link on the PATH. */
  script: string;
  pin?: boolean;
  connection?: string;
}

const HOME = process.platform === "win32" ? "USERPROFILE" : "HOME";
/** The variables that `secret-tool` needs to find the keyring. */
const SESSION_BUS = ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"];

export function runningScript(): string {
  return resolve(process.argv[1] ?? "");
}

export function entryName(connection: string | undefined): string {
  return connection === undefined ? ENTRY_NAME : `${ENTRY_NAME}-${connection}`;
}

export function launchEntryFor(
  config: Config,
  providers: readonly ProviderSettings[],
  { script, pin, connection }: LaunchEntryOptions,
): LaunchEntry {
  const node = findOnPath(basename(process.execPath), config.env).find(
    (path) => realpathSync(path) === process.execPath,
  );
  // fnm recreates its links for each shell, so they cannot go into an entry.
  const stablePath = (path: string) => (pin || path.includes("fnm_multishells") ? realpathSync(path) : path);
  const served = config.connections.filter(({ name }) => connection === undefined || name === connection);
  return {
    name: entryName(connection),
    command: stablePath(node ?? process.execPath),
    args: [stablePath(script), "mcp", ...(connection === undefined ? [] : ["--connection", connection])],
    env: definedOnly({
      ...locationVariables(config),
      ...pick(config.env, providers.flatMap(addressVariables)),
      ...variablesForPrograms(served, config.env),
    }),
  };
}

/** The variables that a process with an empty environment needs to find the same config file and data folder. */
function locationVariables({ env, path, dataDir }: Config): Environment {
  const bare = { [HOME]: accountHome() };
  const isMoved = path !== configPath(bare);
  // STACKHAND_CONFIG must name an existing file, so a file that does not exist yet is located by its folder.
  const config = existsSync(path) ? { STACKHAND_CONFIG: path } : pick(env, ["XDG_CONFIG_HOME", "APPDATA"]);
  return {
    ...(homeFolder(env) !== bare[HOME] && { [HOME]: homeFolder(env) }),
    ...(isMoved && config),
    ...(dataDir !== dataFolder(bare) && { STACKHAND_DATA_DIR: dataDir }),
    HETZNER_MCP_CONFIG: pathVariable(env, "HETZNER_MCP_CONFIG"),
  };
}

/** The home folder in the user database; `homedir()` would read HOME. A container's user may have no entry there. */
function accountHome(): string {
  try {
    return userInfo().homedir;
  } catch {
    return "/";
  }
}

/**
 * The variables that override a hosted provider's addresses. Without them, a token for another address would go to the
 * real service.
 */
function addressVariables({ hosted }: ProviderSettings): string[] {
  return hosted ? [hosted, ...Object.values(hosted.surfaces ?? {})].map(({ variable }) => variable) : [];
}

/** The variables for connections that start a program: a token command, the keychain's program, or a bridged server. */
export function variablesForPrograms(connections: Connection[], env: Environment): Environment {
  const sources = connections.flatMap(listSecretSources).map(({ from }) => from);
  const usesKeychain = sources.includes("keychain");
  const startsProgram =
    usesKeychain || sources.includes("command") || connections.some(({ bridge }) => bridge?.program);
  return {
    ...(startsProgram && { PATH: listPathFolders(env).join(delimiter) }),
    ...(usesKeychain && pick(env, SESSION_BUS)),
  };
}

function pick(env: Environment, names: string[]): Environment {
  return Object.fromEntries(names.map((name) => [name, env[name]]));
}

function definedOnly(env: Environment): Record<string, string> {
  return Object.fromEntries(Object.entries(env).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}
