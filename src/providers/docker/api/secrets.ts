import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { MASK } from "../../../redact/mask.ts";
import { findSecrets } from "../../../redact/patterns.ts";
import type { SecretFieldRule } from "../../../redact/redactor.ts";
import { isPlainVariable, isSecretName, secretsIn } from "../../../redact/variables.ts";
import { parseVariables } from "./schema.ts";

/** The maps whose entries users choose: labels, and the options of volume, network and log drivers. */
const LABEL_MAP = /(?:^|\.)(?:Labels|Annotations|Options|DriverOpts|LogConfig\.Config)$/;
/** The fields that hold a command as a list of words. `Test` is a health check's. */
export const COMMAND_FIELD = /^(?:Entrypoint|Cmd|Args|Test)$/;

/** The labels of Compose, Coolify, Stackhand and build tools. Their ids and hashes look as random as secrets do. */
const TOOL_LABEL =
  /^(?:com\.docker|org\.opencontainers|org\.label-schema|io\.podman|io\.buildah|coolify|stackhand)\./;
/** Other labels that hold ids and names, such as Traefik's. */
const IDENTIFIER_LABEL = /[._-](?:rule|service|middlewares|network|id|revision|digest)$/i;
/** The labels of caddy-docker-proxy that hold a site's address, or that of its login server. */
const ADDRESS_LABEL = /^caddy(?:_\d+)?$|[._]forward_auth$/;
/** The users and password hashes of Traefik and caddy-docker-proxy. */
const LOGIN_LABEL = /[._](?:basic_?auth|digestauth)\.(?!realm$|removeheader$|headerfield$|usersfile$)/i;
/** The labels of caddy-docker-proxy whose value is a header's name, a space and the header's value. */
const HEADER_LABEL = /[._]header(?:_up|_down)?(?:_\d+)?$/;

/** A label is judged as a variable is, by the last word of its name. The other parts are often a user's own words. */
function secretsInLabel(name: string, value: string): string[] {
  if (ADDRESS_LABEL.test(name)) return [];
  if (LOGIN_LABEL.test(name)) return value.split(",").map((login) => login.slice(login.lastIndexOf(":") + 1));
  const space = value.indexOf(" ");
  if (HEADER_LABEL.test(name) && space > 0) return secretsIn(value.slice(0, space), value.slice(space + 1));
  const lastPart = name.split(".").findLast((part) => !/^\d+$/.test(part)) ?? "";
  const isIdentifier = TOOL_LABEL.test(name) || IDENTIFIER_LABEL.test(name);
  return isIdentifier && !isSecretName(lastPart) ? [] : secretsIn(lastPart, value);
}

function isSecretLabel(name: string, value: unknown): boolean {
  return typeof value === "string" && value !== "" && secretsInLabel(name, value).length > 0;
}

/** Labels that are safe to cache and to show. */
export function maskLabels(labels: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(labels).map(([name, value]) => [name, isSecretLabel(name, value) ? MASK : value]),
  );
}

/** Whether a command's arguments hold a password that only the program's name gives away, as in `mysql -p…`. */
function hidesPassword(program: unknown, args: unknown): boolean {
  const start = `${program} `;
  const passwords = findSecrets(start + args).filter(({ end }) => end > start.length);
  return passwords.length > findSecrets(String(args)).length;
}

export const isSecretField: SecretFieldRule = (path, owner) => {
  const name = String(path.at(-1));
  if (LABEL_MAP.test(path.slice(0, -1).join("."))) return isSecretLabel(name, owner[name]);
  if (name === "Args") return hidesPassword(owner.Path, owner.Args);
  if (name === "Cmd") return hidesPassword(owner.Entrypoint, owner.Cmd);
  return name === "Env" || (/^Https?Proxy$/.test(name) && String(owner[name]).includes("@"));
};

/** Learns the passwords in a command line, which may also be the value of a variable or a label. */
function learnPasswords({ redactor }: Context, line: string): void {
  for (const { start, end } of findSecrets(line)) redactor.learnValue(line.slice(start, end));
}

export function learnLabels(context: Context, labels: JsonObject): void {
  for (const [name, value] of Object.entries(labels)) {
    const text = String(value);
    for (const secret of secretsInLabel(name, text)) context.redactor.learnValue(secret);
    if (text.includes(" ")) learnPasswords(context, text);
  }
}

/** Learns the passwords in a command, the values of options that name a secret, and the words that look random. */
function learnCommand(context: Context, words: string[]): void {
  learnPasswords(context, words.join(" "));
  for (const [index, word] of words.entries()) {
    const option = words[index - 1] ?? "";
    const isValue = /^-[\w.-]+$/.test(option) && !word.startsWith("-");
    context.redactor.learnVariable(isValue ? option : "", word);
  }
}

/**
 * Tells the redactor of the secrets in the variables, commands, labels and options of any of the engine's records, so
 * that they are also masked in logs, in a health check's output and in error messages.
 */
export function learnSecrets(context: Context, value: unknown, path = ""): void {
  const field = path.slice(path.lastIndexOf(".") + 1);
  if (Array.isArray(value)) {
    if (field === "Env") learnVariables(context, value.map(String));
    else if (COMMAND_FIELD.test(field)) learnCommand(context, value.map(String));
    else for (const item of value) learnSecrets(context, item, path);
  } else if (isJsonObject(value)) {
    if (LABEL_MAP.test(path)) learnLabels(context, value);
    else for (const [key, item] of Object.entries(value)) learnSecrets(context, item, `${path}.${key}`);
    // The entry point names the program, which decides whether an option such as `-p` takes a password.
    if (value.Entrypoint && value.Cmd)
      learnCommand(context, [value.Entrypoint, value.Cmd].flat().map(String));
  }
}

function learnVariables(context: Context, list: string[]): void {
  for (const [name, value] of Object.entries(parseVariables(list))) {
    if (isPlainVariable(name, context.connection.plainEnv)) continue;
    context.redactor.learnVariable(name, value);
    if (value.includes(" ")) learnPasswords(context, value);
  }
}
