import { createHash } from "node:crypto";
import { dirname } from "node:path";
import type { JSONPath } from "jsonc-parser";
import { dockerLaunchOf } from "../core/docker.ts";
import type { ConfigDocument } from "./document.ts";
import { readCommand, readCredentialSource } from "./file-credential.ts";
import { isCredentialKey, isVariableName, quoteName } from "./pasted-tokens.ts";
import { resolvePath } from "./paths.ts";
import { programName } from "./program-name.ts";
import { bridgeSchema, type ConnectionSettings, sourceSchema } from "./schema.ts";
import { readSection } from "./section.ts";
import type { Bridge, Environment, Program, ProviderSettings } from "./types.ts";

const DEFAULT_IDLE_MS = 5 * 60_000;
const PROGRAM_KEYS = ["args", "cwd", "env", "idleMs"] as const;
const URL_KEYS = [...sourceSchema.keyof().options, "url", "tokenFrom", "tokenHeader", "caFile"] as const;

interface BridgeContext {
  document: ConfigDocument;
  at: string[];
  env: Environment;
}

/** Reads the settings of a bridged server. For any other provider it rejects them, and returns undefined. */
export function readBridge(
  settings: ConnectionSettings,
  provider: ProviderSettings,
  context: BridgeContext,
): Bridge | undefined {
  const { document, at } = context;
  const refuse = (keys: readonly (keyof ConnectionSettings)[], who: string) => {
    const key = keys.find((each) => settings[each] !== undefined);
    if (key) throw document.error([...at, key], `${who} no "${key}". Remove it.`);
  };
  if (!provider.bridges)
    return void refuse(bridgeSchema.keyof().options, `${provider.name} connections have`);

  const { command, url, tokenHeader, tools = {}, trustAnnotations = false } = settings;
  if (!command && !url)
    throw document.error(at, 'a bridged server needs either "command" or "url". Add one.');
  if (command) refuse(URL_KEYS, 'a server that "command" starts gets its secrets through "env", and has');
  else refuse(PROGRAM_KEYS, 'a server at a "url" has');
  const program = command ? readProgram(command, settings, context) : undefined;
  return { program, tokenHeader, effects: tools, trustAnnotations };
}

/**
 * A program's address is a hash of its command line, which may hold a secret. A plan is bound to the address, so it
 * never runs on another program.
 */
export function addressOfProgram({ argv, cwd }: Program): string {
  const digest = createHash("sha256")
    .update(JSON.stringify([argv, cwd]))
    .digest("hex");
  return `stdio:${encodeURIComponent(programName(argv))}#${digest.slice(0, 8)}`;
}

function readProgram(command: string, settings: ConnectionSettings, context: BridgeContext): Program {
  const { document, at, env } = context;
  const { argv, cwd } = readCommand(document, [...at, "command"], [command, ...(settings.args ?? [])], env);
  const docker = dockerLaunchOf(argv);
  const forbidden = docker?.flags.find(({ name }) => /^(--name|--detach|--tty|-\w*[dt]\w*)$/.test(name));
  if (forbidden) {
    const why =
      forbidden.name === "--name"
        ? "Stackhand names the container itself, so that it never removes a container that it did not start"
        : "MCP needs the container's standard streams attached, with no TTY";
    throw document.error([...at, "args"], `${why}. Remove ${quoteName(forbidden.name)}.`);
  }
  const variables = Object.entries(settings.env ?? {}).map(([name, value]) => [
    name,
    readProgramVariable(name, value, [...at, "env", name], context),
  ]);
  return {
    argv,
    cwd: settings.cwd ? resolvePath(settings.cwd, dirname(document.path), env) : cwd,
    env: Object.fromEntries(variables),
    idleMs: settings.idleMs ?? DEFAULT_IDLE_MS,
  };
}

function readProgramVariable(
  name: string,
  value: unknown,
  at: JSONPath,
  { document, env }: BridgeContext,
): Program["env"][string] {
  if (!isVariableName(name)) {
    throw document.error(at, `${quoteName(name)} cannot be a variable name. Use letters, digits and "_".`);
  }
  const sourceAdvice = 'give its source, such as {"tokenFile": "./secret.txt"} or {"tokenEnv": "NAME"}';
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  if (typeof value !== "string") {
    const source = readCredentialSource(document, at, readSection(document, at, value, sourceSchema), env);
    if (source) return source;
    throw document.error(at, `"${name}" has no value. Write it as text, or ${sourceAdvice}.`);
  }
  if (/^(\$\{|\{env:)/.test(value)) {
    throw document.error(
      at,
      `"${name}" is a variable, which this file does not expand. Instead, ${sourceAdvice}.`,
    );
  }
  if (value !== "" && isCredentialVariable(name, value)) {
    throw document.error(at, `"${name}" would keep a credential in this file. Instead, ${sourceAdvice}.`);
  }
  return value;
}

export function isCredentialVariable(name: string, value: string): boolean {
  return (
    isCredentialKey(name) || /_(KEY|PASS|PAT)$/i.test(name) || /^[\w+.-]+:\/\/[^/@]*:[^/@]+@/.test(value)
  );
}
