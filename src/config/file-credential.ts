import { dirname } from "node:path";
import type { JSONPath } from "jsonc-parser";
import type { ConfigDocument } from "./document.ts";
import { isPath, isVariableName, quoteName } from "./pasted-tokens.ts";
import { resolvePath } from "./paths.ts";
import type { ConnectionSettings } from "./schema.ts";
import type { CredentialSource, Environment } from "./types.ts";

// Names and paths appear in messages, so a token pasted in place of one must not get past start-up.

const SOURCES = ["tokenEnv", "tokenFile", "tokenCommand", "tokenKeychain", "tokenFrom"] as const;

/** The credential source that these settings name, if any. */
export function readCredentialSource(
  document: ConfigDocument,
  at: JSONPath,
  settings: Partial<ConnectionSettings>,
  env: Environment,
): CredentialSource | undefined {
  const [first, second] = SOURCES.filter((key) => settings[key] !== undefined);
  if (second) {
    throw document.error([...at, second], `"${first}" and "${second}" both name a token. Keep one of them.`);
  }
  for (const [header, variable] of Object.entries(settings.headersEnv ?? {})) {
    if (isVariableName(variable)) continue;
    throw document.error(
      [...at, "headersEnv", header],
      `"headersEnv" takes the name of a variable for the header ${quoteName(header)}, not its value. Put the value in a variable, and write its bare name here.`,
    );
  }

  const { tokenEnv, tokenFile, tokenCommand, tokenKeychain } = settings;
  if (tokenEnv) return { from: "env", name: readVariableName(document, [...at, "tokenEnv"], tokenEnv) };
  if (tokenFile) return { from: "file", path: readTokenPath(document, [...at, "tokenFile"], tokenFile, env) };
  if (tokenCommand)
    return { from: "command", ...readCommand(document, [...at, "tokenCommand"], tokenCommand, env) };
  if (settings.tokenFrom) return { from: "request" };
  return tokenKeychain && { from: "keychain", ...tokenKeychain };
}

export function readVariableName(document: ConfigDocument, at: JSONPath, name: string): string {
  if (isVariableName(name)) return name;
  throw document.error(
    at,
    `"${at.at(-1)}" takes the name of a variable, not its value. Put the value in a variable, and write its bare name here, such as "PROD_LOGIN".`,
  );
}

export function readCommand(
  document: ConfigDocument,
  at: JSONPath,
  [program, ...args]: [string, ...string[]],
  env: Environment,
): { argv: string[]; cwd: string } {
  if (!isPath(program)) {
    throw document.error(
      at,
      `"${at.at(-1)}" must start with a program, but this looks like the token itself. Name a program that prints the token.`,
    );
  }
  const cwd = dirname(document.path);
  return { argv: [/[/\\]/.test(program) ? resolvePath(program, cwd, env) : program, ...args], cwd };
}

function readTokenPath(document: ConfigDocument, at: JSONPath, path: string, env: Environment): string {
  if (isPath(path)) return resolvePath(path, dirname(document.path), env);
  throw document.error(
    at,
    '"tokenFile" takes a path, but this looks like the token itself. Save the token in a file, and write its path here, starting with "./", "~/" or "/".',
  );
}
