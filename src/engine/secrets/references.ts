import { randomBytes } from "node:crypto";
import { Problem } from "../../core/problem.ts";
import { parseRef } from "../../core/ref.ts";
import { isJsonObject, type JsonObject } from "../../core/result.ts";
import type { Operation } from "../../provider-api/operation.ts";
import { memberOf, type Schema, schemaOf } from "../../provider-api/schema.ts";
import { isMarked } from "../../provider-api/secret-arguments.ts";
import { holdsMask, MASK } from "../../redact/mask.ts";
import { variableName } from "../../redact/redactor.ts";
import { isPlainVariable } from "../../redact/variables.ts";
import { resolveTarget } from "../resolve/targets.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { ConnectionHandle } from "../runtime/connection-handle.ts";
import { correctionOf } from "./misspelt-references.ts";
import { readSecretField } from "./read-field.ts";

/** Braces with anything else in them, such as Coolify's `{{team.KEY}}` or a template, are ordinary text. */
const REFERENCE = /\{\{ ?(?:generate|([^{}#/\s]{1,64}\/[^{}#\s]{1,400})#([^{}\s]{1,255})) ?\}\}/;

export interface CopiedSecret {
  from: string;
  value: string;
}

export interface ResolvedSecrets {
  args: JsonObject;
  copies: CopiedSecret[];
  /** The generated values that these arguments hold, by name. */
  generated: Record<string, string>;
}

interface Step {
  handle: ConnectionHandle;
  operation: Operation;
  args: JsonObject;
  /** The step's call in a batch. Each call gets its own generated values. */
  call?: number;
}

/** Replaces `{{generate}}` and `{{<ref>#<field>}}`. `generated` is shared by all steps of one change. */
export async function resolveSecrets(
  scope: CallScope,
  { handle, operation, args, call }: Step,
  generated: Map<string, string>,
): Promise<ResolvedSecrets> {
  const resolved: Omit<ResolvedSecrets, "args"> = { copies: [], generated: {} };
  const { sent } = scope.redactor;
  sent.fields(args, handle.provider.isSecretField);

  const resolveText = async (
    name: string,
    text: string,
    secret: boolean,
    mixed: boolean,
  ): Promise<string> => {
    if (holdsMask(text)) throw maskRefusal(name);
    const [reference, source, field] = REFERENCE.exec(text) ?? [];
    if (reference === undefined) {
      refuseMisspelt(scope, name, text);
      return text;
    }
    if (reference !== text.trim()) throw notWhole(name);
    if (!secret) throw notSecret(name);
    if (source && field) {
      const value = await copy(scope, source, field);
      resolved.copies.push({ from: `${source}#${field}`, value });
      return value;
    }
    const label = call ? `${name} (call ${call})` : name;
    const value = generated.get(label) ?? generate(mixed);
    generated.set(label, value);
    resolved.generated[label] = value;
    return value;
  };

  const walk = async (
    name: string,
    value: unknown,
    schema: Schema,
    inSecret: boolean,
    owner: JsonObject = {},
  ): Promise<unknown> => {
    const secret = inSecret || isMarked(schema, "secret");
    if (typeof value === "string") {
      const hidden = secret && !isPlainVariable(name, handle.connection.plainEnv);
      const text = await resolveText(name, value, hidden, isMarked(schema, "mixed"));
      if (hidden && text === value) sent.learnVariable(variableName(name, owner), text);
      else if (hidden) scope.redactor.learnVariable("secret", text);
      return text;
    }
    if (Array.isArray(value)) {
      const items: unknown[] = [];
      for (const item of value) items.push(await walk(name, item, memberOf(schema), secret));
      return items;
    }
    return isJsonObject(value) ? walkFields(value, schema, secret) : value;
  };

  const walkFields = async (fields: JsonObject, schema: Schema, inSecret: boolean): Promise<JsonObject> => {
    const entries: [string, unknown][] = [];
    for (const [name, value] of Object.entries(fields))
      entries.push([name, await walk(name, value, memberOf(schema, name), inSecret, fields)]);
    return Object.fromEntries(entries);
  };

  return { args: await walkFields(args, schemaOf(operation.args), false), ...resolved };
}

/** Hexadecimal needs no escaping in URLs and shells. The suffix satisfies rules that require every character class. */
function generate(mixed: boolean): string {
  return randomBytes(24).toString("hex") + (mixed ? "-Xy7" : "");
}

async function copy(scope: CallScope, source: string, field: string): Promise<string> {
  const ref = parseRef(source);
  if (!ref)
    throw new Problem(
      "invalid_arguments",
      `"${source}" is not a ref. Write {{<connection>/<kind>/<id>#<field>}}.`,
    );
  scope.require(await scope.connect(ref.connection), "write", "Copying a secret");
  return readSecretField(scope, await resolveTarget(scope, source, { forWrite: true }), field);
}

function refuseMisspelt(scope: CallScope, name: string, text: string): void {
  const connections = scope.connections.map((connection) => connection.name);
  const correction = correctionOf(text, connections);
  if (!correction) return;
  throw new Problem(
    "invalid_arguments",
    `"${name}" looks like a secret reference but is not a valid one, and would be stored as text. ${correction}`,
  );
}

export function notWhole(name: string): Problem {
  return misplaced(name, "must be the whole value, with nothing around it");
}

export function notSecret(name: string): Problem {
  return misplaced(name, "goes only into a secret field, and this one is shown in results");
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
