import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { holdsCredential } from "../config/file-bridge.ts";
import { isVariableName } from "../config/literals.ts";
import { Problem } from "../core/problem.ts";
import type { Fields } from "../core/result.ts";
import { maskPatterns } from "../redact/patterns.ts";
import { secretsIn } from "../redact/variables.ts";
import type { Variable } from "./fields.ts";

/** A bridged server before it is in the config file. */
export type Draft = { notes: string[] } & (
  | { url: string; token?: string; tokenHeader?: string }
  | { argv: string[]; variables: Map<string, Variable>; cwd?: string }
);

export function draftOfCommand([program = "", ...args]: string[], variables: Map<string, Variable>): Draft {
  // A placeholder stands for a secret, and is not one.
  const written = args.map((arg) => (/\$\{\w+\}/.test(arg) ? "$" : arg)).join(" ");
  if (maskPatterns(written) !== written) {
    throw new Problem(
      "invalid_arguments",
      "An argument seems to hold a secret, which would be kept in the config file. " +
        `Write '\${NAME}' in its place, and pass --secret NAME.`,
    );
  }
  // In the config file a relative path would start from that file's folder.
  const argv = [/[/\\]/.test(program) ? resolve(program) : program, ...args];
  const relative = args.find((arg) => !isAbsolute(arg) && existsSync(arg));
  if (relative === undefined) return { argv, variables, notes: [] };
  const cwd = process.cwd();
  return { argv, variables, cwd, notes: [`It runs in ${cwd}, because ${relative} is a path from there.`] };
}

/** The connection's entry in the config file. `keep` stores a secret elsewhere, and gives the path of its file. */
export async function settingsOf(
  draft: Draft,
  keep: (label: string, secret: string) => Promise<string>,
): Promise<Fields> {
  if ("url" in draft) {
    const { url, token, tokenHeader } = draft;
    return { provider: "mcp", url, tokenFile: token && (await keep("token", token)), tokenHeader };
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
    env.push([name, hidden ? { tokenFile: await keep(name, value) } : value]);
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
    holdsCredential(name, value) ||
    maskPatterns(value) !== value ||
    (!isPath && secretsIn(name, value).length > 0)
  );
}
