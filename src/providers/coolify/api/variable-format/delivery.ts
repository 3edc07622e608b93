import { isDeeperThan } from "../../../../core/depth.ts";
import { interpolated, literal, readEnvLine, type Template } from "./compose-syntax.ts";

/** A variable as Coolify stores it. */
export interface Stored {
  key: string;
  value: string;
  is_literal?: boolean | null;
  is_multiline?: boolean | null;
}

/** A variable with its shared references filled in. */
export interface Resolved extends Stored {
  /** `value` after Coolify's quoting, which its API calls `real_value`. */
  quoted: string;
}

const ESCAPES: Record<string, string> = { "\\": "\\", "\r": "r", "\t": "t", "\0": "0", '"': '"', "'": "'" };
const UNESCAPES = Object.fromEntries(Object.entries(ESCAPES).map(([plain, code]) => [code, plain]));
const PHP_MAX_JSON_DEPTH = 512;

/** Whether PHP parses the text as a JSON object or array. PHP also rejects half a surrogate pair. */
function isJsonDocument(text: string): boolean {
  if (!/^[[{]/.test(text)) return false;
  try {
    const parsed: unknown = JSON.parse(text);
    return (
      !isDeeperThan(parsed, PHP_MAX_JSON_DEPTH) && !/(?<!\\)(?:\\\\)*\\ud[89a-f]/.test(JSON.stringify(parsed))
    );
  } catch {
    return false;
  }
}

function isFlagged({ is_literal, is_multiline }: Stored): boolean {
  return Boolean(is_literal || is_multiline);
}

/** Whether Coolify puts single quotes around the value. It escapes nothing inside them. */
export function isQuoted(stored: Stored): boolean {
  return isFlagged(stored) && !isJsonDocument(stored.value);
}

export function quote(stored: Stored): Resolved {
  const { value } = stored;
  if (isJsonDocument(value)) return { ...stored, quoted: value };
  const escaped = value.replace(/[\\\r\t\0"']/g, (character) => `\\${ESCAPES[character]}`);
  return { ...stored, quoted: isFlagged(stored) ? `'${value}'` : escaped };
}

/** Recovers the value from `real_value`, the only field that has shared references filled in. */
export function unquote(stored: Stored, quoted: string): Resolved {
  if (isJsonDocument(quoted)) return { ...stored, quoted, value: quoted };
  const value = isFlagged(stored)
    ? quoted.replace(/^'(.*)'$/s, "$1")
    : quoted.replace(/\\(.)/g, (pair, code: string) => UNESCAPES[code] ?? pair);
  return { ...stored, quoted, value };
}

function withoutQuotes({ quoted }: Resolved): string {
  let end = quoted.length;
  while (quoted[end - 1] === "'") end--;
  return quoted.slice(0, end).replace(/^'+/, "");
}

/** A build's file has an unflagged value in double quotes, where `$$` is no escape. */
function inDoubleQuotes(text: string): Template | undefined {
  return interpolated(text.replace(/\$(?![\w{])/g, () => "$$"));
}

function sourcedByBash(variable: Resolved): Template | undefined {
  if (isFlagged(variable)) return literal(withoutQuotes(variable));
  return inDoubleQuotes(variable.quoted)?.replace(/\$\$\d/g, "");
}

/** The journal stores these names. */
export const PATH_NAMES = [
  "envFile",
  "swarmEnvFile",
  "databaseEnvironment",
  "composeEnvironment",
  "composeProcess",
  "builderArgument",
  "shellBuild",
  "dockerfileBuild",
  "composeBuild",
] as const;
export type Path = (typeof PATH_NAMES)[number];

/**
 * The paths on which Coolify delivers a variable. Each returns the value that arrives, or undefined if the deployment
 * fails.
 */
export const PATHS: Record<Path, (variable: Resolved) => Template | undefined> = {
  /** The `.env` file of an application or a service. */
  envFile: ({ key, quoted }) => readEnvLine(key, quoted),
  /** Swarm reads the same file, but supports neither quotes nor references. */
  swarmEnvFile: ({ quoted }) => (/[\r\n]/.test(quoted) ? undefined : literal(quoted)),
  /** A database has no `.env`: the line goes into its compose file, quotes and all. */
  databaseEnvironment: ({ quoted }) => interpolated(quoted),
  /** Coolify copies the stored text into a container's `environment`, which overrides `.env`. */
  composeEnvironment: ({ value }) => interpolated(value),
  /** With build secrets, Compose runs with the variable in its own environment, which overrides `.env` too. */
  composeProcess: (variable) => literal(variable.is_multiline ? withoutQuotes(variable) : variable.quoted),
  /** An argument of Nixpacks or Railpack. */
  builderArgument: (variable) => literal(isFlagged(variable) ? withoutQuotes(variable) : variable.quoted),
  shellBuild: sourcedByBash,
  /** Coolify also writes `ARG key=<quoted>` into the Dockerfile, unless the variable is multiline. */
  dockerfileBuild(variable) {
    const breaksLine = isQuoted(variable) ? /['\r\n]/ : /\s|\$\{/;
    return !variable.is_multiline && breaksLine.test(variable.value) ? undefined : sourcedByBash(variable);
  },
  /** The build's file is escaped for Bash and read by Compose, even if nothing is built. */
  composeBuild(variable) {
    if (!isFlagged(variable)) return inDoubleQuotes(variable.quoted.replaceAll("`", "\\`"));
    const text = withoutQuotes(variable);
    return text.includes("'") ? undefined : readEnvLine(variable.key, `'${text}'`);
  },
};
