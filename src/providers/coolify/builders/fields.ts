import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Difference } from "../../../provider-api/write.ts";
import { MASK } from "../../../redact/mask.ts";
import { secretsInDocument } from "../logs/secrets.ts";
import { CREDENTIAL_FIELD, DOCUMENT_FIELD, FREE_TEXT_FIELD, isSecretField } from "../secret-fields.ts";
import { routeOf } from "./request.ts";

export interface FieldChange {
  name: string;
  after: unknown;
  /** `undefined` on a create, and where Coolify hides it. */
  before: unknown;
  creating: boolean;
}

/** How a field differs from one that is sent, stored and read back as it is. */
export interface FieldRule {
  /** Why setting it is destructive. A sentence counts unless the field is turned off or cleared. */
  danger?: string | ((change: FieldChange) => string | false | undefined);
  /** Masked, and takes secret references. Names such as `*_password` are so by themselves. */
  secret?: boolean;
  /** It may be cleared though it is a secret. */
  optional?: boolean;
  /** Callers pass plain text. */
  base64?: boolean;
  /** It steers the request, and is not stored. */
  option?: boolean;
  /** Its value in a row, in the form that a caller would pass; `undefined` if the row does not tell. */
  read?(row: JsonObject, wanted: unknown): unknown;
  /** Maps values that Coolify takes for the same to one. */
  form?(value: unknown): unknown;
}
export type FieldRules = Record<string, FieldRule>;

/** One rule for several fields, named with spaces between them. */
export function sameRule(names: string, rule: FieldRule): FieldRules {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, rule]));
}

export function ruleOf(rules: FieldRules | undefined, name: string): FieldRule {
  return { secret: CREDENTIAL_FIELD.test(name), ...rules?.[name] };
}

export function storedFields(rules: FieldRules | undefined, fields: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !ruleOf(rules, name).option));
}

export function valueIn(
  rules: FieldRules | undefined,
  row: JsonObject,
  name: string,
  wanted?: unknown,
): unknown {
  const { read } = ruleOf(rules, name);
  return read ? read(row, wanted) : row[name];
}

/** Coolify trims text, stores "" as null, and returns some numbers as text and some flags as numbers. */
function comparable(value: unknown, { form }: FieldRule): unknown {
  const formed = form && value !== null && value !== "" ? form(value) : value;
  if (typeof formed === "boolean") return formed ? "1" : "0";
  if (typeof formed === "number" || typeof formed === "string") return String(formed).trim() || null;
  return formed;
}

export interface Comparison {
  differing: string[];
  /** Coolify does not show these to this token, or at all. */
  hidden: string[];
}

export function compareFields(
  rules: FieldRules | undefined,
  wanted: JsonObject,
  row: JsonObject,
): Comparison {
  const result: Comparison = { differing: [], hidden: [] };
  for (const [name, value] of Object.entries(storedFields(rules, wanted))) {
    const rule = ruleOf(rules, name);
    const seen = valueIn(rules, row, name, value);
    if (seen === undefined) result.hidden.push(name);
    else if (seen === null && value === false) continue;
    else if (!isDeepStrictEqual(comparable(seen, rule), comparable(value, rule))) result.differing.push(name);
  }
  return result;
}

/** The fields whose value a write would, or might, change. Without a row it is a create. */
export function changesOf(
  rules: FieldRules | undefined,
  wanted: JsonObject,
  row?: JsonObject,
): FieldChange[] {
  const { differing, hidden } = compareFields(rules, wanted, row ?? {});
  return Object.entries(wanted)
    .filter(([name]) => !row || ruleOf(rules, name).option || [...differing, ...hidden].includes(name))
    .map(([name, after]) => ({
      name,
      after,
      before: row && valueIn(rules, row, name, after),
      creating: !row,
    }));
}

export function dangersOf(rules: FieldRules | undefined, changes: FieldChange[]): string[] {
  return changes.flatMap((change) => {
    const { danger } = ruleOf(rules, change.name);
    if (typeof danger === "function") return danger(change) || [];
    return danger && change.after ? danger : [];
  });
}

/** Whoever approves a plan must be able to read a new document. The old one is not the caller's to see. */
export function diffOf({ redactor }: Context, rules: FieldRules | undefined, changes: FieldChange[]) {
  return changes.map(({ name, before, after }): Difference => {
    if (!DOCUMENT_FIELD.test(name)) return { field: name, before, after, secret: ruleOf(rules, name).secret };
    for (const secret of secretsInDocument(String(after))) redactor.sent.learnValue(secret);
    return { field: name, before: before ? MASK : before, after, secret: ruleOf(rules, name).secret };
  });
}

/** Encoded twice, a file would be stored as nonsense, and nobody could read in its plan what it does. */
export function requirePlainText(rules: FieldRules | undefined, args: JsonObject): void {
  for (const [name, value] of Object.entries(args)) {
    if (!ruleOf(rules, name).base64 || typeof value !== "string") continue;
    // `base64` breaks its output into lines.
    const joined = value.replace(/\r?\n/g, "");
    const decoded = Buffer.from(joined, "base64").toString();
    if (/[\s=]/.test(decoded) && Buffer.from(decoded).toString("base64") === joined) {
      throw new Problem("invalid_arguments", `Pass ${name} as plain text, not base64.`);
    }
  }
}

/** Arguments as a route wants them. */
export function encodeArguments(rules: FieldRules | undefined, route: string, args: JsonObject): JsonObject {
  const { body = {} } = routeOf(route);
  const entries = Object.entries(args).map(([name, value]) => {
    // Coolify turns "" into null, and its spec allows only the first.
    if (value === null && body[name]?.type === "string" && !body[name].enum) return [name, ""];
    const asBase64 = ruleOf(rules, name).base64 && typeof value === "string";
    return [name, asBase64 ? Buffer.from(value).toString("base64") : value];
  });
  return Object.fromEntries(entries);
}

export function describeHidden(hidden: string[]): string {
  const owner = { key: "", mount_path: "", bucket: "" };
  // From 4.5.2, Coolify hides commands as it does secrets.
  const secret = hidden.some(
    (name) => isSecretField([name], owner) || FREE_TEXT_FIELD.test(name) || name === "command",
  );
  const fix = secret ? " A token with the read:sensitive ability would see more." : "";
  return `Coolify does not show ${hidden.join(", ")}, so that could not be checked.${fix}`;
}
