import { type Fields, isFields } from "../core/result.ts";
import type { Client } from "./clients.ts";
import { LIMIT_VARIABLES } from "./limit-variables.ts";
import { ENTRY_NAME, entryName, type Pointer } from "./pointer.ts";

type Shape = Client["shape"];

/** What a person added to an `earlier` entry stays: a timeout, or variables of their own. */
export function entryFor(shape: Shape, { command, args, env }: Pointer, earlier: Fields = {}): Fields {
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

export function variablesOf(entry: Fields): Fields {
  return [entry.env, entry.environment].find(isFields) ?? {};
}

/** Empty for a server that is reached by its address. */
export function argvOf({ command, args }: Fields): string[] {
  return [command, args].flat().filter((word) => typeof word === "string");
}

export function connectionOf(entry: Fields): string | undefined {
  const argv = argvOf(entry);
  return argv.includes("--connection") ? argv[argv.indexOf("--connection") + 1] : undefined;
}

/** Those that `install` may have written. Somebody's own `stackhand-notes` is not among them. */
export function ownEntries(servers: Fields): [name: string, entry: Fields][] {
  return Object.entries(servers).flatMap(([name, entry]): [string, Fields][] =>
    isFields(entry) && (name === ENTRY_NAME || name === entryName(connectionOf(entry)))
      ? [[name, entry]]
      : [],
  );
}
