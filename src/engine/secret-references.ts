import { randomBytes } from "node:crypto";
import type { Operation } from "../catalog/operation.ts";
import { propertiesOf, variantsOf } from "../catalog/schema.ts";
import { Problem } from "../core/problem.ts";
import { parseRef } from "../core/ref.ts";
import { type Fields, isFields } from "../core/result.ts";
import { holdsMask, MASK } from "../redact/mask.ts";
import { isPlainVariable, isSecretName } from "../redact/variables.ts";
import type { Link } from "./link.ts";
import type { Scope } from "./scope.ts";
import { readSecretField } from "./secret-fields.ts";
import { resolveTarget } from "./targets.ts";

/** Braces with anything else in them, such as Coolify's `{{team.KEY}}` or a template, are ordinary text. */
const REFERENCE = /\{\{ ?(?:generate|([^{}#/\s]{1,64}\/[^{}#\s]{1,400})#([^{}\s]{1,255})) ?\}\}/;

/** Shorter values are hidden for one call only, because they could be ordinary words elsewhere. */
const SHORTEST_REMEMBERED = 12;

export interface Copy {
  from: string;
  value: string;
}

export interface ResolvedSecrets {
  args: Fields;
  copies: Copy[];
  /** The generated values that these arguments hold, by name. */
  generated: Record<string, string>;
}

/** Replaces `{{generate}}` and `{{<ref>#<field>}}`. `generated` is shared by all steps of one change. */
export async function resolveSecrets(
  scope: Scope,
  link: Link,
  operation: Operation,
  args: Fields,
  generated: Map<string, string>,
): Promise<ResolvedSecrets> {
  const resolved: Omit<ResolvedSecrets, "args"> = { copies: [], generated: {} };

  const resolveText = async (name: string, text: string, secret: boolean): Promise<string> => {
    if (holdsMask(text)) throw maskRefusal(name);
    const [reference, source, field] = REFERENCE.exec(text) ?? [];
    if (reference === undefined) return text;
    if (reference !== text.trim()) throw misplaced(name, "must be the whole value, with nothing around it");
    if (!secret) throw misplaced(name, "goes only into a secret field, and this one is shown in results");
    if (source && field) {
      const value = await copy(scope, source, field);
      resolved.copies.push({ from: `${source}#${field}`, value });
      return value;
    }
    const value = generated.get(name) ?? generate();
    generated.set(name, value);
    resolved.generated[name] = value;
    return value;
  };

  const walk = async (name: string, value: unknown, secret: boolean): Promise<unknown> => {
    if (typeof value === "string") {
      const shown = isPlainVariable(name, link.connection.plainEnv);
      const text = await resolveText(name, value, secret && !shown);
      if (secret && !shown) teach(scope, text === value ? name : "secret", text);
      return text;
    }
    if (Array.isArray(value)) {
      const items: unknown[] = [];
      for (const item of value) items.push(await walk(name, item, secret));
      return items;
    }
    return isFields(value) ? walkFields(value, () => secret) : value;
  };

  const walkFields = async (fields: Fields, isSecret: (name: string) => boolean): Promise<Fields> => {
    const entries: [string, unknown][] = [];
    for (const [name, value] of Object.entries(fields))
      entries.push([name, await walk(name, value, isSecret(name))]);
    return Object.fromEntries(entries);
  };

  const secretNames = secretArguments(operation);
  return { args: await walkFields(args, (name) => secretNames.includes(name)), ...resolved };
}

/** Teaches the redactor the secrets in arguments that were resolved before, such as those in the journal. */
export function learnSecretArguments(scope: Scope, operation: Operation, args: Fields): void {
  for (const name of secretArguments(operation)) {
    const value = args[name];
    for (const [key, text] of isFields(value) ? Object.entries(value) : [[name, value] as const]) {
      if (typeof text === "string") scope.redactor.learnVariable(key, text);
    }
  }
}

function secretArguments(operation: Operation): string[] {
  return propertiesOf(operation.args)
    .filter(([, schema]) => variantsOf(schema).some((variant) => variant.secret))
    .map(([name]) => name);
}

function teach(scope: Scope, name: string, value: string): void {
  const remember = isSecretName(name) && value.length >= SHORTEST_REMEMBERED;
  (remember ? scope.engine.redactor : scope.redactor).learnVariable(name, value);
}

/** Hexadecimal, which every password rule, URL and shell takes as it is. */
function generate(): string {
  return randomBytes(24).toString("hex");
}

async function copy(scope: Scope, source: string, field: string): Promise<string> {
  const ref = parseRef(source);
  if (!ref)
    throw new Problem(
      "invalid_arguments",
      `"${source}" is not a ref. Write {{<connection>/<kind>/<id>#<field>}}.`,
    );
  scope.require(await scope.engine.link(ref.connection), "write", "Copying a secret");
  return readSecretField(scope, await resolveTarget(scope, source, { forWrite: true }), field);
}

function misplaced(name: string, rule: string): Problem {
  return new Problem("invalid_arguments", `"${name}" holds a secret reference, which ${rule}.`);
}

function maskRefusal(name: string): Problem {
  return new Problem(
    "invalid_arguments",
    `"${name}" holds the mask ${MASK}, which would overwrite the real value. Leave it out to keep that value, ` +
      "or pass a new one, {{generate}} or {{<ref>#<field>}}.",
  );
}
