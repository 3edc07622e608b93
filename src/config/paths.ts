import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { ConfigError, type Environment } from "./types.ts";

// The env-paths package is not used, because it always reads `process.env` instead of a given environment.

const WINDOWS = process.platform === "win32";

export function homeFolder(env: Environment): string {
  return ifAbsolute(WINDOWS ? env.USERPROFILE : env.HOME) ?? homedir();
}

export function configFolder(env: Environment): string {
  return ifAbsolute(WINDOWS ? env.APPDATA : env.XDG_CONFIG_HOME) ?? join(homeFolder(env), ".config");
}

export function configPath(env: Environment): string {
  return pathVariable(env, "STACKHAND_CONFIG") ?? join(configFolder(env), "stackhand", "config.json");
}

export function dataFolder(env: Environment): string {
  const folder =
    ifAbsolute(WINDOWS ? env.LOCALAPPDATA : env.XDG_DATA_HOME) ?? join(homeFolder(env), ".local", "share");
  return pathVariable(env, "STACKHAND_DATA_DIR") ?? join(folder, "stackhand");
}

/** An absolute path, with `~` as the home folder. */
export function resolvePath(path: string, base: string, env: Environment): string {
  return /^~(?:[/\\]|$)/.test(path) ? join(homeFolder(env), path.slice(1)) : resolve(base, path);
}

/** The path in a variable. A relative one starts from the working folder, as for any other command. */
export function pathVariable(env: Environment, name: string): string | undefined {
  const path = env[name]?.trim();
  if (path === undefined) return undefined;
  if (/^(?:\$|\{env:)/.test(path)) {
    throw new ConfigError(`${name} starts with a variable that was not expanded. Write the whole path.`);
  }
  return resolvePath(path, ".", env);
}

/** A relative default folder would be looked up in the working folder, so it is ignored. */
export function ifAbsolute(path: string | undefined): string | undefined {
  return path !== undefined && isAbsolute(path) ? path : undefined;
}
