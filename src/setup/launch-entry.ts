import { existsSync, realpathSync } from "node:fs";
import { userInfo } from "node:os";
import { basename, delimiter, resolve } from "node:path";
import { configPath, dataFolder, homeFolder, pathVariable } from "../config/paths.ts";
import type { Config, Connection, Environment, ProviderSettings } from "../config/types.ts";
import { onPath, searchFolders } from "./programs.ts";

export const ENTRY_NAME = "stackhand";

/** How a client starts this installation. It holds paths and addresses, and never a credential. */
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
/** What `secret-tool` finds the keyring by. */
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
  const node = onPath(basename(process.execPath), config.env).find(
    (path) => realpathSync(path) === process.execPath,
  );
  // fnm makes its links anew for each shell.
  const settle = (path: string) => (pin || path.includes("fnm_multishells") ? realpathSync(path) : path);
  const served = config.connections.filter(({ name }) => connection === undefined || name === connection);
  return {
    name: entryName(connection),
    command: settle(node ?? process.execPath),
    args: [settle(script), "mcp", ...(connection === undefined ? [] : ["--connection", connection])],
    env: definedOnly({
      ...locations(config),
      ...pick(config.env, providers.flatMap(addressVariables)),
      ...forPrograms(served, config.env),
    }),
  };
}

/** What it takes to find the same files as now, beyond what a process without variables finds. */
function locations({ env, path, dataDir }: Config): Environment {
  const bare = { [HOME]: accountHome() };
  const isMoved = path !== configPath(bare);
  // A file that STACKHAND_CONFIG names must exist, so one that is yet to be made is found by its folder.
  const config = existsSync(path) ? { STACKHAND_CONFIG: path } : pick(env, ["XDG_CONFIG_HOME", "APPDATA"]);
  return {
    ...(homeFolder(env) !== bare[HOME] && { [HOME]: homeFolder(env) }),
    ...(isMoved && config),
    ...(dataDir !== dataFolder(bare) && { STACKHAND_DATA_DIR: dataDir }),
    HETZNER_MCP_CONFIG: pathVariable(env, "HETZNER_MCP_CONFIG"),
  };
}

/** Not `homedir()`, which believes the variable. A container's user may have no account. */
function accountHome(): string {
  try {
    return userInfo().homedir;
  } catch {
    return "/";
  }
}

/** Without these, a token that was given for another address would go to the real service. */
function addressVariables({ hosted }: ProviderSettings): string[] {
  return hosted ? [hosted, ...Object.values(hosted.surfaces ?? {})].map(({ variable }) => variable) : [];
}

/** For connections that start a program: a token command, the keychain's, or a bridged server. */
export function forPrograms(connections: Connection[], env: Environment): Environment {
  const sources = connections
    .flatMap(({ credential, bridge }) => [credential, ...Object.values(bridge?.program?.env ?? {})])
    .map((source) => typeof source === "object" && source.from);
  const usesKeychain = sources.includes("keychain");
  const startsOne =
    usesKeychain || sources.includes("command") || connections.some(({ bridge }) => bridge?.program);
  return {
    ...(startsOne && { PATH: searchFolders(env).join(delimiter) }),
    ...(usesKeychain && pick(env, SESSION_BUS)),
  };
}

function pick(env: Environment, names: string[]): Environment {
  return Object.fromEntries(names.map((name) => [name, env[name]]));
}

function definedOnly(env: Environment): Record<string, string> {
  return Object.fromEntries(Object.entries(env).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}
