import { createHash } from "node:crypto";
import { dirname } from "node:path";
import type { JSONPath } from "jsonc-parser";
import { dockerLaunchOf } from "../core/docker.ts";
import type { ConfigDocument } from "./document.ts";
import { commandAt, credentialIn } from "./file-credential.ts";
import { isVariableName, namesCredential, quoteName } from "./literals.ts";
import { resolvePath } from "./paths.ts";
import { programName } from "./program-name.ts";
import { bridgeSchema, type ConnectionSettings, sourceSchema } from "./schema.ts";
import { readSection } from "./section.ts";
import type { Bridge, Environment, Program, ProviderSettings } from "./types.ts";

const DEFAULT_IDLE_MS = 5 * 60_000;
const OF_A_PROGRAM = ["args", "cwd", "env", "idleMs"] as const;
const OF_AN_ENDPOINT = [
  ...sourceSchema.keyof().options,
  "url",
  "tokenFrom",
  "tokenHeader",
  "caFile",
] as const;

interface Place {
  document: ConfigDocument;
  at: string[];
  env: Environment;
}

/** The settings that only a bridged server has, or nothing for another provider's connection. */
export function bridgeIn(
  settings: ConnectionSettings,
  provider: ProviderSettings,
  place: Place,
): Bridge | undefined {
  const { document, at } = place;
  const refuse = (keys: readonly (keyof ConnectionSettings)[], who: string) => {
    const key = keys.find((each) => settings[each] !== undefined);
    if (key) throw document.error([...at, key], `${who} no "${key}". Remove it.`);
  };
  if (!provider.bridges)
    return void refuse(bridgeSchema.keyof().options, `${provider.name} connections have`);

  const { command, url, tokenHeader, tools = {}, trustAnnotations = false } = settings;
  if (!command && !url)
    throw document.error(at, 'say how the server is reached, with "command" or with "url".');
  if (command)
    refuse(OF_AN_ENDPOINT, 'a server that "command" starts gets its secrets through "env", and has');
  else refuse(OF_A_PROGRAM, 'a server at a "url" has');
  const program = command ? programIn(command, settings, place) : undefined;
  return { program, tokenHeader, effects: tools, trustAnnotations };
}

/** Stands for the whole command line, which may hold a secret, so that a plan is never run by another program. */
export function addressOfProgram({ argv, cwd }: Program): string {
  const digest = createHash("sha256")
    .update(JSON.stringify([argv, cwd]))
    .digest("hex");
  return `stdio:${encodeURIComponent(programName(argv))}#${digest.slice(0, 8)}`;
}

function programIn(command: string, settings: ConnectionSettings, place: Place): Program {
  const { document, at, env } = place;
  const { argv, cwd } = commandAt(document, [...at, "command"], [command, ...(settings.args ?? [])], env);
  const docker = dockerLaunchOf(argv);
  const unfit = docker?.flags.find(({ name }) => /^(--name|--detach|--tty|-\w*[dt]\w*)$/.test(name));
  if (unfit) {
    const why =
      unfit.name === "--name"
        ? "Stackhand names the container itself, so that it removes only its own"
        : "MCP needs the container's plain standard streams";
    throw document.error([...at, "args"], `${why}. Remove ${quoteName(unfit.name)}.`);
  }
  const variables = Object.entries(settings.env ?? {}).map(([name, value]) => [
    name,
    variableIn(name, value, [...at, "env", name], place),
  ]);
  return {
    argv,
    cwd: settings.cwd ? resolvePath(settings.cwd, dirname(document.path), env) : cwd,
    env: Object.fromEntries(variables),
    idleMs: settings.idleMs ?? DEFAULT_IDLE_MS,
  };
}

function variableIn(
  name: string,
  value: unknown,
  at: JSONPath,
  { document, env }: Place,
): Program["env"][string] {
  if (!isVariableName(name)) {
    throw document.error(at, `${quoteName(name)} cannot be a variable. Use letters, digits and "_".`);
  }
  const bySource = 'say where its value is, such as {"tokenFile": "./secret.txt"} or {"tokenEnv": "NAME"}';
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  if (typeof value !== "string") {
    const source = credentialIn(document, at, readSection(document, at, value, sourceSchema), env);
    if (source) return source;
    throw document.error(at, `"${name}" has no value. Write it as text, or ${bySource}.`);
  }
  if (/^(\$\{|\{env:)/.test(value)) {
    throw document.error(
      at,
      `"${name}" is a variable, which this file does not expand. Instead, ${bySource}.`,
    );
  }
  if (value !== "" && holdsCredential(name, value)) {
    throw document.error(at, `"${name}" would keep a credential in this file. Instead, ${bySource}.`);
  }
  return value;
}

export function holdsCredential(name: string, value: string): boolean {
  return (
    namesCredential(name) || /_(KEY|PASS|PAT)$/i.test(name) || /^[\w+.-]+:\/\/[^/@]*:[^/@]+@/.test(value)
  );
}
