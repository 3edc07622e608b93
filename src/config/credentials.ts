import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { isDockerClient } from "../core/docker.ts";
import { codeOf, Problem } from "../core/problem.ts";
import { runCommand } from "./command.ts";
import { keychainLookupCommand } from "./keychain.ts";
import { homeFolder } from "./paths.ts";
import { programName } from "./program-name.ts";
import type { Connection, CredentialSource, Environment } from "./types.ts";
import { isSet } from "./variables.ts";

const MAX_TOKEN_FILE_BYTES = 64 * 1024;
const MAX_CA_FILE_BYTES = 4 * 1024 * 1024;

export interface ResolvedAccess {
  token?: string;
  headers: Record<string, string>;
  ca?: string;
  /** The client certificate and its private key, as PEM. */
  cert?: string;
  key?: string;
}

/** Reads every source again on each call, so that a rotated token is found. Throws `credential_missing`. */
export async function resolveAccess(connection: Connection, env: Environment): Promise<ResolvedAccess> {
  const { credential, caFile, certPath, timeoutMs, user, userVariable } = connection;
  const caPath = caFile ?? (certPath && join(certPath, "ca.pem"));
  const check = user ? validatePassword : validateToken;
  try {
    if (userVariable) readVariable(userVariable, env);
    const headers = Object.entries(connection.headersEnv).map(([header, name]) => [
      header,
      requireHeaderValue(readVariable(name, env), `The variable ${name}`),
    ]);
    return {
      headers: Object.fromEntries(headers),
      ...(certPath && (await readClientCertificate(certPath))),
      ...(caPath && { ca: await readCertificates(caPath) }),
      token: credential && check(await readSource(credential, env, timeoutMs), credential),
    };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    throw credentialMissing(`Cannot sign in to ${connection.name}. ${error.message}`);
  }
}

/** The variables that a program needs to find other programs and its files. Most Windows programs need the last six. */
const INHERITED_VARIABLES = /^(PATH|HOME|SystemRoot|SystemDrive|PATHEXT|USERPROFILE|APPDATA|TEMP)$/i;
/** The variables that the Docker client needs to find its engine. They do not reach the container. */
const DOCKER_VARIABLES = /^(DOCKER_(HOST|CONFIG|CONTEXT|CERT_PATH|TLS_VERIFY)|XDG_RUNTIME_DIR)$/;

/** The environment of a bridged program. Secrets are read again on each call. Throws `credential_missing`. */
export async function resolveChildEnvironment({ name, bridge, timeoutMs }: Connection, env: Environment) {
  const isDocker = isDockerClient(bridge?.program?.argv ?? []);
  const inherited: Record<string, string> = {};
  for (const [key, value] of Object.entries(env)) {
    if (value !== undefined && (INHERITED_VARIABLES.test(key) || (isDocker && DOCKER_VARIABLES.test(key))))
      inherited[key] = value;
  }
  const plain: Record<string, string> = {};
  const secret: Record<string, string> = {};
  for (const [key, source] of Object.entries(bridge?.program?.env ?? {})) {
    try {
      if (typeof source === "string") plain[key] = source;
      else secret[key] = validateSecret(await readSource(source, env, timeoutMs), source);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      throw credentialMissing(`Cannot start ${name} without ${key}. ${error.message}`);
    }
  }
  return { inherited, plain, secret };
}

/** The sources of all of a connection's secrets: its token, and the secret variables of a bridged program. */
export function listSecretSources({ credential, bridge }: Connection): CredentialSource[] {
  return [credential, ...Object.values(bridge?.program?.env ?? {})].filter(
    (source) => typeof source === "object",
  );
}

/** Where a token comes from, in words that are safe to show. */
export function describeCredential(source: CredentialSource | undefined): string {
  switch (source?.from) {
    case undefined:
      return "none";
    case "env":
      return `env ${source.name}`;
    case "inline":
      return `env ${source.variable}`;
    case "input":
      return "your input";
    case "request":
      return "each request";
    case "file":
      return `file ${source.path}`;
    case "command":
      return `command ${programName(source.argv)}`;
    case "keychain":
      return `keychain ${source.service}/${source.account}`;
  }
}

async function readSource(source: CredentialSource, env: Environment, timeoutMs: number): Promise<string> {
  const programEnv = { ...env, STACKHAND_SECRET: undefined, STACKHAND_DATABASE_URL: undefined };
  switch (source.from) {
    case "env":
      return readVariable(source.name, env);
    case "inline":
      if (isSet(source.token)) return source.token;
      throw credentialMissing(
        `The connection's entry in ${source.variable} has no token. Add it, and restart Stackhand.`,
      );
    case "input":
      return source.token;
    case "request":
      if (source.token) return source.token;
      throw credentialMissing(
        "This connection takes its token from each HTTP request. Send the token as: Authorization: Bearer <token>",
      );
    case "file":
      return readSmallFile(source.path, "token file", MAX_TOKEN_FILE_BYTES);
    case "command": {
      const given = Object.entries(programEnv).filter(([name]) => !source.withheld?.includes(name));
      const output = await runCommand({
        argv: source.argv,
        cwd: source.cwd,
        env: Object.fromEntries(given),
        timeoutMs: Math.max(source.timeoutMs ?? 0, timeoutMs),
        fix: "Run the command in a terminal to see why; it may need you to sign in.",
      });
      return decode(output);
    }
    case "keychain": {
      const lookup = keychainLookupCommand(source);
      const output = await runCommand({
        argv: lookup.argv,
        cwd: homeFolder(env),
        env: { ...programEnv, ...lookup.env },
        timeoutMs,
        fix: `Unlock the keychain, and check that it holds service "${source.service}" with account "${source.account}".`,
      });
      return decode(output);
    }
  }
}

function readVariable(name: string, env: Environment): string {
  const value = env[name];
  if (isSet(value)) return value;
  throw credentialMissing(
    `The variable ${name} is not set, empty or unexpanded. Many MCP clients pass on only the variables named in the server's entry: add it to "env" there, and restart Stackhand.`,
  );
}

async function readClientCertificate(folder: string): Promise<{ cert: string; key: string }> {
  const cert = await readSmallFile(join(folder, "cert.pem"), "client certificate", MAX_CA_FILE_BYTES);
  const key = await readSmallFile(join(folder, "key.pem"), "client key", MAX_TOKEN_FILE_BYTES);
  const { createSecureContext } = await import("node:tls");
  try {
    createSecureContext({ cert, key });
  } catch (error) {
    throw credentialMissing(
      `cert.pem and key.pem in ${folder} cannot be used (${codeOf(error)}). They must be a PEM certificate and its key, without a passphrase.`,
    );
  }
  return { cert, key };
}

async function readCertificates(path: string): Promise<string> {
  const text = await readSmallFile(path, "CA file", MAX_CA_FILE_BYTES);
  if (text.includes("-----BEGIN CERTIFICATE-----")) return text;
  throw credentialMissing(
    `The CA file ${path} holds no PEM certificate. Export the authority's certificate as PEM.`,
  );
}

async function readSmallFile(path: string, kind: string, maxBytes: number): Promise<string> {
  const subject = `The ${kind} ${path}`;
  const unreadable = (error: unknown): never => {
    throw credentialMissing(
      codeOf(error) === "ENOENT"
        ? `${subject} does not exist. Create it, or correct the path.`
        : `${subject} cannot be read (${codeOf(error)}). Check its owner and permissions.`,
    );
  };
  const info = await stat(path).catch(unreadable);
  if (!info.isFile())
    throw credentialMissing(`${subject} is a folder, pipe or device. Name an ordinary file.`);
  if (info.size > maxBytes)
    throw credentialMissing(`${subject} is too large: the limit is ${maxBytes / 1024} KiB. Check the path.`);
  return decode(await readFile(path).catch(unreadable));
}

function validateToken(text: string, source: CredentialSource): string {
  const subject = `The token from ${describeCredential(source)}`;
  const token = requireHeaderValue(text, subject);
  if (/^(?:Bearer |["']|(?:export )?[A-Z]+_[A-Z0-9_]+=[^=])/.test(token)) {
    throw credentialMissing(
      `${subject} starts with a quote, "Bearer" or "NAME=". Keep only the token itself.`,
    );
  }
  return token;
}

/** A password is encoded before it is sent, so it may hold any character. */
function validatePassword(text: string, source: CredentialSource): string {
  return requireOneLine(text, `The password from ${describeCredential(source)}`);
}

/** A secret for a bridged program may have several lines, as a private key does. */
function validateSecret(text: string, source: CredentialSource): string {
  return requireText(text, `The value from ${describeCredential(source)}`);
}

function requireText(text: string, subject: string): string {
  const value = text.trim();
  if (value === "") throw credentialMissing(`${subject} is empty. Put the value there.`);
  if (value.includes("\0")) throw credentialMissing(`${subject} is UTF-16, or not text. Save it as UTF-8.`);
  return value;
}

function requireOneLine(text: string, subject: string): string {
  const value = requireText(text, subject);
  if (/[\r\n]/.test(value))
    throw credentialMissing(`${subject} has several lines. Keep only the value, on one line.`);
  return value;
}

function requireHeaderValue(text: string, subject: string): string {
  const value = requireOneLine(text, subject);
  if (/[^ -~]/.test(value)) {
    throw credentialMissing(
      `${subject} has a character that cannot be in a header, perhaps an invisible one. Copy it again.`,
    );
  }
  return value;
}

function decode(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}

function credentialMissing(message: string): Problem {
  return new Problem("credential_missing", message);
}
