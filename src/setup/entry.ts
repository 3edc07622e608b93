import { isJsonObject, type JsonObject } from "../core/result.ts";
import type { Client } from "./clients.ts";
import { ENTRY_NAME, entryName, type LaunchEntry } from "./launch-entry.ts";
import { LIMIT_VARIABLES } from "./limit-variables.ts";

type Shape = Client["shape"];

/** Builds a client's entry. Anything that the user added to an `earlier` entry stays, such as a timeout or variables. */
export function entryFor(
  shape: Shape,
  { command, args, env }: LaunchEntry,
  earlier: JsonObject = {},
): JsonObject {
  const ownLimits = Object.entries(variablesOf(earlier)).filter(([name]) => LIMIT_VARIABLES.includes(name));
  const variables = { ...variablesOf(earlier), ...env, ...Object.fromEntries(ownLimits) };
  const envKey = shape === "argv" ? "environment" : "env";
  const start = {
    plain: { command, args },
    typed: { type: "stdio", command, args },
    argv: { type: "local", command: [command, ...args] },
  };
  return { ...earlier, ...start[shape], ...(Object.keys(variables).length > 0 && { [envKey]: variables }) };
}

export function variablesOf(entry: JsonObject): JsonObject {
  return [entry.env, entry.environment].find(isJsonObject) ?? {};
}

/** The entry's command line. Empty for a server that is reached by URL. */
export function argvOf({ command, args }: JsonObject): string[] {
  return [command, args].flat().filter((word) => typeof word === "string");
}

export function connectionOf(entry: JsonObject): string | undefined {
  const argv = argvOf(entry);
  return argv.includes("--connection") ? argv[argv.indexOf("--connection") + 1] : undefined;
}

/** The entries that `install` may have written. A user's unrelated `stackhand-notes` is not among them. */
export function listStackhandEntries(servers: JsonObject): [name: string, entry: JsonObject][] {
  return Object.entries(servers).flatMap(([name, entry]): [string, JsonObject][] =>
    isJsonObject(entry) && (name === ENTRY_NAME || name === entryName(connectionOf(entry)))
      ? [[name, entry]]
      : [],
  );
}
