import { existsSync, statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { isCredentialVariable } from "../../config/file-bridge.ts";
import { isVariableName } from "../../config/pasted-tokens.ts";
import { dockerLaunchOf } from "../../core/docker.ts";
import { Problem } from "../../core/problem.ts";
import type { JsonObject } from "../../core/result.ts";
import { maskPatterns } from "../../redact/patterns.ts";
import { secretsIn } from "../../redact/variables.ts";
import { secretsInArguments } from "../../transport/mcp/argument-secrets.ts";
import type { ProgramVariable } from "./fields.ts";

/** A bridged server before it is in the config file. */
export type BridgeDraft = { notes: string[] } & (
  | { url: string; token?: string; tokenHeader?: string }
  | { argv: string[]; variables: Map<string, ProgramVariable>; cwd?: string }
);

export function draftOfCommand(
  [program = "", ...args]: string[],
  variables: Map<string, ProgramVariable>,
): BridgeDraft {
  requireProgram(program);
  if (secretsInArguments(args).length > 0) {
    throw new Problem(
      "invalid_arguments",
      "An argument seems to hold a secret, which would be kept in the config file. " +
        `Write '\${NAME}' in its place, and pass --secret NAME.`,
    );
  }
  // In the config file a relative path would start from that file's folder.
  const argv = [/[/\\]/.test(program) ? resolve(program) : program, ...args];
  const notes = variablesUsedBy(argv)
    .filter((name) => !variables.has(name))
    .map(
      (name) =>
        `The command uses ${name}, but no value was given. Pass --env ${name}=value or --secret ${name}.`,
    );
  const values = [...variables.values()].flatMap(({ value, secret }) => (secret ? [] : value));
  const relative = [...args.map((arg) => arg.replace(/^--[\w-]+=/, "")), ...values].find(isRelativePath);
  if (relative === undefined) return { argv, variables, notes };
  const cwd = process.cwd();
  return {
    argv,
    variables,
    cwd,
    notes: [...notes, `The server runs in ${cwd}, because ${relative} is relative to that folder.`],
  };
}

/** Fails on a flag that does not apply: ignoring it would let the user believe that it took effect. */
export function refuseFlags(why: string, flags: Record<string, unknown>): void {
  const given = Object.keys(flags).find((flag) => flags[flag] !== undefined);
  if (given) throw new Problem("invalid_arguments", `${why}, so ${given} does not apply. Leave it out.`);
}

/** Explains the common mistakes, which would otherwise all be reported as a program that is not installed. */
function requireProgram(program: string): void {
  const error = findProgramMistake(program);
  if (error) throw new Problem("invalid_arguments", error);
}

function findProgramMistake(program: string): string | undefined {
  if (existsSync(program)) {
    const isFolder = /[/\\]/.test(program) && statSync(program).isDirectory();
    return isFolder ? `${program} is a folder. Name a program, or a listing's config.json.` : undefined;
  }
  if (/^\w+=/.test(program))
    return "No shell is used. Pass a variable with --env NAME=value, or --secret NAME.";
  if (/\s/.test(program))
    return "No shell is used. Write the command after --, with no quotes around the whole command.";
  if (/^(\w+:\/\/|[\w.-]+:\d+(\/|$))/.test(program)) return "A URL starts with http:// or https://.";
  return undefined;
}

/** The variables that a command line uses. A bridged program does not inherit them as it would from a shell. */
function variablesUsedBy(argv: string[]): string[] {
  const inPlaceholders = argv.flatMap((word) => word.match(/(?<=\$\{)\w+(?=\})/g) ?? []);
  const forDocker = (dockerLaunchOf(argv)?.flags ?? []).flatMap(({ name, value = "" }) =>
    (name === "-e" || name === "--env") && isVariableName(value) ? value : [],
  );
  return [...new Set([...inPlaceholders, ...forDocker])];
}

function isRelativePath(text: string): boolean {
  return /^\.\.?[/\\]/.test(text) || (!isAbsolute(text) && existsSync(text));
}

/** The connection's entry for the config file. `storeSecret` writes a secret to a file, and returns its path. */
export async function buildBridgeSettings(
  draft: BridgeDraft,
  storeSecret: (label: string, secret: string) => Promise<string>,
): Promise<JsonObject> {
  if ("url" in draft) {
    const { url, token, tokenHeader } = draft;
    return { provider: "mcp", url, tokenFile: token && (await storeSecret("token", token)), tokenHeader };
  }
  const env: [string, unknown][] = [];
  for (const [name, { value, secret }] of draft.variables) {
    if (!isVariableName(name)) {
      throw new Problem(
        "invalid_arguments",
        'A variable\'s name takes letters, digits and "_", as in --env NAME=value.',
      );
    }
    const hidden = value !== "" && (secret || seemsSecret(name, value));
    env.push([name, hidden ? { tokenFile: await storeSecret(name, value) } : value]);
  }
  const [command, ...args] = draft.argv;
  return {
    provider: "mcp",
    command,
    args: args.length > 0 ? args : undefined,
    cwd: draft.cwd,
    env: env.length > 0 ? Object.fromEntries(env) : undefined,
  };
}

function seemsSecret(name: string, value: string): boolean {
  // A path can look as random as a token.
  const isPath = /^[/~.]/.test(value);
  return (
    isCredentialVariable(name, value) ||
    maskPatterns(value) !== value ||
    (!isPath && secretsIn(name, value).length > 0)
  );
}
