import { parseEnv } from "node:util";
import { parseDocument, stringify } from "yaml";
import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import { isFields } from "../../../core/result.ts";
import { MASK } from "../../../redact/mask.ts";
import { isPlainVariable } from "../../../redact/variables.ts";
import { ask } from "./call.ts";

const fileText = z
  .string()
  .nullish()
  .transform((text) => text ?? "");
const overrides = z.object({ dockerCompose: fileText, appEnv: fileText, isEnabled: z.boolean() });

export function readOverrides(context: Context, appUrn: string) {
  return ask(context, "get_user_config", { appUrn }, overrides);
}

/** Masks a variable's value, and teaches it to the redactor. One that only names another variable stays. */
function masked({ connection, redactor }: Context, name: string, value: unknown): unknown {
  const text = String(value ?? "");
  if (/^(\$\{\w+\})?$/.test(text) || isPlainVariable(name, connection.plainEnv)) return value;
  redactor.learnVariable(name, text);
  return MASK;
}

/** Without its comments, which may hold former values. */
export function maskedEnvFile(context: Context, text: string): string {
  return Object.entries(parseEnv(text))
    .map(([name, value]) => `${name}=${masked(context, name, value)}`)
    .join("\n");
}

export function maskedComposeFile(context: Context, text: string): string {
  if (text.trim() === "") return "";
  const document = parseDocument(text);
  if (document.errors.length > 0) return `${MASK} (not shown, since it is no valid YAML)`;
  return stringify(maskedServices(context, document.toJS()));
}

/** For Compose's form of services, and for the Hub's own. */
export function maskedServices(context: Context, node: unknown): unknown {
  if (Array.isArray(node)) return node.map((item) => maskedServices(context, item));
  if (!isFields(node)) return node;
  return Object.fromEntries(
    Object.entries(node).map(([key, value]) => [
      key,
      key === "environment" ? maskedEnvironment(context, value) : maskedServices(context, value),
    ]),
  );
}

function maskedEnvironment(context: Context, environment: unknown): unknown {
  if (isFields(environment)) {
    return Object.fromEntries(
      Object.entries(environment).map(([name, value]) => [name, masked(context, name, value)]),
    );
  }
  if (!Array.isArray(environment)) return environment;
  return environment.map((entry) => {
    if (isFields(entry)) return { ...entry, value: masked(context, String(entry.key), entry.value) };
    return String(entry).replace(
      /^([^=]*)=(.*)$/s,
      (_, name, value) => `${name}=${masked(context, name, value)}`,
    );
  });
}
