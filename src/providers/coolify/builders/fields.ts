import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Difference } from "../../../provider-api/write.ts";
import { differingFields, type IsEqual } from "../../../provider-kit/compare.ts";
import { MASK } from "../../../redact/mask.ts";
import { secretsInDocument } from "../logs/secrets.ts";
import { CREDENTIAL_FIELD, DOCUMENT_FIELD, FREE_TEXT_FIELD, isSecretField } from "../secret-fields.ts";
import { type RouteKey, routeOf } from "./request.ts";

export interface FieldChange {
  name: string;
  after: unknown;
  /** Undefined on a create, and if Coolify hides the value. */
  before: unknown;
  creating: boolean;
}

/** Special handling for a field. Without a rule, a field is sent, stored and read back unchanged. */
export interface FieldRule {
  /** Why setting the field is destructive. A plain string applies unless the field is turned off or cleared. */
  danger?: string | ((change: FieldChange) => string | false | undefined);
  /** The value is masked, and may be a secret reference. This is the default for names such as `*_password`. */
  secret?: boolean;
  /** The field may be cleared, although it is a secret. */
  optional?: boolean;
  /** Coolify expects base64. Callers pass plain text. */
  base64?: boolean;
  /** The field is an option of the request, and Coolify does not store it. */
  option?: boolean;
  /** Reads the value from a row, in the form that a caller would pass. Returns undefined if the row hides it. */
  read?(row: JsonObject, wanted: unknown): unknown;
  /** Maps values that Coolify treats as equal to one form. */
  normalize?(value: unknown): unknown;
}
export type FieldRules = Record<string, FieldRule>;

/** Gives one rule to several fields. `names` is separated by whitespace. */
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
function comparable(raw: unknown, { normalize }: FieldRule): unknown {
  const value = normalize && raw !== null && raw !== "" ? normalize(raw) : raw;
  if (typeof value === "boolean") return value ? "1" : "0";
  if (typeof value === "number" || typeof value === "string") return String(value).trim() || null;
  return value;
}

/**
 * Coolify's equality for the fields of `row`. Values are read from the row itself, since a rule may compute one from
 * several columns. A hidden value counts as equal, and `compareFields` reports it separately.
 */
export function isEqualIn(rules: FieldRules | undefined, row: JsonObject = {}): IsEqual {
  return (_, expected, field) => {
    const rule = ruleOf(rules, field);
    const actual = valueIn(rules, row, field, expected);
    if (rule.option || actual === undefined || (actual === null && expected === false)) return true;
    return isDeepStrictEqual(comparable(actual, rule), comparable(expected, rule));
  };
}

export interface Comparison {
  differing: string[];
  /** The fields that Coolify does not show to this token, or to any. */
  hidden: string[];
  /** The differing and the hidden fields: those that a write would or might change. */
  changed: string[];
}

export function compareFields(
  rules: FieldRules | undefined,
  wanted: JsonObject,
  row: JsonObject,
): Comparison {
  const differing = differingFields(row, wanted, isEqualIn(rules, row));
  const hidden = Object.keys(storedFields(rules, wanted)).filter(
    (name) => valueIn(rules, row, name, wanted[name]) === undefined,
  );
  return { differing, hidden, changed: [...differing, ...hidden] };
}

/** The options of a write, and the fields that it would or might change. Pass no row for a create. */
export function changesOf(
  rules: FieldRules | undefined,
  wanted: JsonObject,
  row?: JsonObject,
): FieldChange[] {
  const { changed } = compareFields(rules, wanted, row ?? {});
  return Object.entries(wanted)
    .filter(([name]) => !row || ruleOf(rules, name).option || changed.includes(name))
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

/** Shows a new document in full, so that the approver can read it. The old one is masked, as it may hold secrets. */
export function diffOf({ redactor }: Context, rules: FieldRules | undefined, changes: FieldChange[]) {
  return changes.map(({ name, before, after }): Difference => {
    if (!DOCUMENT_FIELD.test(name)) return { field: name, before, after, secret: ruleOf(rules, name).secret };
    for (const secret of secretsInDocument(String(after))) redactor.sent.learnValue(secret);
    return { field: name, before: before ? MASK : before, after, secret: ruleOf(rules, name).secret };
  });
}

/** Refuses base64 input. The file would be encoded twice and stored as garbage, and its plan would be unreadable. */
export function requirePlainText(rules: FieldRules | undefined, args: JsonObject): void {
  for (const [name, value] of Object.entries(args)) {
    if (!ruleOf(rules, name).base64 || typeof value !== "string") continue;
    // The `base64` command wraps its output.
    const joined = value.replace(/\r?\n/g, "");
    const decoded = Buffer.from(joined, "base64").toString();
    if (/[\s=]/.test(decoded) && Buffer.from(decoded).toString("base64") === joined) {
      throw new Problem("invalid_arguments", `Pass ${name} as plain text, not base64.`);
    }
  }
}

/** Converts arguments to the form that the route expects. */
export function encodeArguments(
  rules: FieldRules | undefined,
  route: RouteKey,
  args: JsonObject,
): JsonObject {
  const { body = {} } = routeOf(route);
  const entries = Object.entries(args).map(([name, value]) => {
    // The API spec allows no null here, but Coolify stores "" as null.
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
