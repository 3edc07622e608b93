import { dirname } from "node:path";
import type { JSONPath } from "jsonc-parser";
import type { ConfigDocument } from "./document.ts";
import { isPath, isVariableName, quoteName } from "./literals.ts";
import { resolvePath } from "./paths.ts";
import type { ConnectionSettings } from "./schema.ts";
import type { CredentialSource, Environment } from "./types.ts";

const SOURCES = ["tokenEnv", "tokenFile", "tokenCommand", "tokenKeychain"] as const;

/** The credential source that a connection of the file names, if it names one. */
export function credentialIn(
  document: ConfigDocument,
  at: JSONPath,
  settings: ConnectionSettings,
  env: Environment,
): CredentialSource | undefined {
  const [first, second] = SOURCES.filter((key) => settings[key] !== undefined);
  if (second) {
    throw document.error([...at, second], `"${first}" and "${second}" both name a token. Keep one of them.`);
  }
  refuseLiterals(document, at, settings);

  const folder = dirname(document.path);
  const { tokenEnv, tokenFile, tokenCommand, tokenKeychain } = settings;
  if (tokenEnv) return { from: "env", name: tokenEnv };
  if (tokenFile) return { from: "file", path: resolvePath(tokenFile, folder, env) };
  if (tokenKeychain) return { from: "keychain", ...tokenKeychain };
  if (!tokenCommand) return undefined;
  const [program, ...args] = tokenCommand;
  const path = /[/\\]/.test(program) ? resolvePath(program, folder, env) : program;
  return { from: "command", argv: [path, ...args], cwd: folder };
}

/** Names and paths appear in messages, so a token pasted in place of one must not get past start-up. */
function refuseLiterals(document: ConfigDocument, at: JSONPath, settings: ConnectionSettings): void {
  const { tokenEnv, tokenFile, tokenCommand, headersEnv } = settings;
  if (tokenEnv && !isVariableName(tokenEnv)) {
    throw document.error(
      [...at, "tokenEnv"],
      '"tokenEnv" takes the name of a variable, not the token itself. Put the token in a variable, and write its bare name here, such as "COOLIFY_TOKEN".',
    );
  }
  if (tokenFile && !isPath(tokenFile)) {
    throw document.error(
      [...at, "tokenFile"],
      '"tokenFile" takes a path, and this looks like the token itself. Save the token in a file, and write its path here, starting with "./", "~/" or "/".',
    );
  }
  if (tokenCommand && !isPath(tokenCommand[0])) {
    throw document.error(
      [...at, "tokenCommand"],
      '"tokenCommand" starts with a program, and this looks like the token itself. Name a program that prints the token.',
    );
  }
  for (const [header, variable] of Object.entries(headersEnv)) {
    if (isVariableName(variable)) continue;
    throw document.error(
      [...at, "headersEnv", header],
      `"headersEnv" takes the name of a variable for the header ${quoteName(header)}, not its value. Put the value in a variable, and write its bare name here.`,
    );
  }
}
