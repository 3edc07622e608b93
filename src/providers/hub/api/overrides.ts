import { parse, stringify } from "yaml";
import * as z from "zod";
import { isJsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { MASK } from "../../../redact/mask.ts";
import { isPlainVariable, looksRandom } from "../../../redact/variables.ts";
import { tryParse } from "../../../transport/reply.ts";
import { callRead, type HubTool } from "./call.ts";

/**
 * Follows Compose's rules. Node's `parseEnv` cuts a value at any "#", and treats a stray line as part of the next name.
 */
const ASSIGNMENT =
  /^[ \t]*(?:export[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*=[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(.*))/gm;
const VARIABLE_NAME = /^[A-Z][A-Z\d_]*$/;
const SECRET_FLAG = /^--?[\w.-]*(pass|passwd|password|secret|token|key)$/i;

const fileText = z
  .string()
  .nullish()
  .transform((text) => text ?? "");
export const overrideFiles = z.object({ dockerCompose: fileText, appEnv: fileText, isEnabled: z.boolean() });

const jsonText = z
  .string()
  .nullable()
  .transform((text) => tryParse(text ?? "", z.record(z.string(), z.unknown())) ?? null);

/** Despite their names, the Hub's diff tools return two whole documents. */
export function readDocuments(context: Context, tool: HubTool, appUrn: string) {
  return callRead(context, tool, { appUrn }, z.object({ current: jsonText, new: jsonText }));
}

export function readOverrides(context: Context, appUrn: string) {
  return callRead(context, "get_user_config", { appUrn }, overrideFiles);
}

/** Masks a variable's value and teaches it to the redactor. A reference to another variable is left as it is. */
function masked({ connection, redactor }: Context, name: string, value: unknown): unknown {
  const text = String(value ?? "");
  if (/^(\$\{\w+\})?$/.test(text) || isPlainVariable(name, connection.plainEnv)) return value;
  redactor.learnVariable(name, text);
  return MASK;
}

export function variablesIn(envFile: string): Map<string, string> {
  const variables = new Map<string, string>();
  for (const [, name = "", double, single, bare = ""] of envFile.matchAll(ASSIGNMENT)) {
    const value = double ?? single ?? bare.replace(/\s#.*/, "").trim();
    // The last line of an unquoted PEM key ends in base64 padding, and so looks like an assignment.
    if (!(/^=?$/.test(value) && looksRandom(name))) variables.set(name, value);
  }
  return variables;
}

/** Masks an env file's values, and drops its comments, which may contain old values. */
export function maskedEnvFile(context: Context, text: string): string {
  return [...variablesIn(text)].map(([name, value]) => `${name}=${masked(context, name, value)}`).join("\n");
}

export function maskedComposeFile(context: Context, text: string): string {
  if (text.trim() === "") return "";
  try {
    return stringify(maskedServices(context, parse(text, { merge: true, logLevel: "error" })));
  } catch {
    return `${MASK} (not shown, since it is not valid YAML)`;
  }
}

/** Masks services in Compose's format or the Hub's own, including variables in anchors and build arguments. */
export function maskedServices(context: Context, node: unknown): unknown {
  if (Array.isArray(node)) return node.map((item, at) => maskedWord(context, item, node[at - 1]));
  if (!isJsonObject(node)) return node;
  const maskedMember = (key: string, value: unknown) => {
    if (key === "environment") return maskedEnvironment(context, value);
    if (typeof value === "object") return maskedServices(context, value);
    if (VARIABLE_NAME.test(key)) return masked(context, key, value);
    if (key !== "command" || typeof value !== "string") return value;
    const words = value.match(/"[^"]*"|'[^']*'|\S+/g) ?? [];
    return words.map((word, at) => maskedWord(context, word, words[at - 1])).join(" ");
  };
  return Object.fromEntries(Object.entries(node).map(([key, value]) => [key, maskedMember(key, value)]));
}

/** Masks one item of a list, or one word of a command line. */
function maskedWord(context: Context, word: unknown, previous: unknown): unknown {
  if (typeof word === "object") return maskedServices(context, word);
  const text = String(word);
  if (SECRET_FLAG.test(String(previous)) && !text.startsWith("-")) {
    return masked(context, "secret", text.replace(/^(["'])(.*)\1$/s, "$2"));
  }
  const [, name = "", value] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
  if (SECRET_FLAG.test(name)) return `${name}=${masked(context, "secret", value)}`;
  return VARIABLE_NAME.test(name) ? `${name}=${masked(context, name, value)}` : word;
}

function maskedEnvironment(context: Context, environment: unknown): unknown {
  if (isJsonObject(environment)) {
    return Object.fromEntries(
      Object.entries(environment).map(([name, value]) => [name, masked(context, name, value)]),
    );
  }
  if (!Array.isArray(environment)) return environment;
  return environment.map((entry) => {
    if (isJsonObject(entry)) return { ...entry, value: masked(context, String(entry.key), entry.value) };
    return String(entry).replace(
      /^([^=]*)=(.*)$/s,
      (_, name, value) => `${name}=${masked(context, name, value)}`,
    );
  });
}
