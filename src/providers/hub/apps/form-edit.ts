import * as z from "zod";
import { didYouMean } from "../../../core/nearest.ts";
import { Problem } from "../../../core/problem.ts";
import { type JsonObject, toTable } from "../../../core/result.ts";
import { type Context, forCallerArguments } from "../../../provider-api/context.ts";
import type { Prepared } from "../../../provider-api/write.ts";
import { isPublic, modeOf, settingsOf } from "../api/exposure.ts";
import { type Field, fieldsOf, isBlank, isSetting, ONE_TIME_KEYS, SETTINGS } from "../api/form.ts";
import { isSecretKey, isSecretValue, learnFormSecrets } from "../api/form-secrets.ts";
import { type AppRecord, type InstalledApp, isInstalled } from "../api/records.ts";

/** Sending either key needs a "full" API key. If they are left out, the custom domain does not change. */
const CUSTOM_DOMAIN_KEYS = ["customDomain", "customDomainTakeover"];
/** The Hub keeps these settings when they are left out, so they are cleared by sending these values. */
const CLEARED: JsonObject = { enableAuth: false, customDomain: "" };
const NUMERIC_SETTINGS = ["port", "maxBackups"];

const variable = z.union([z.string(), z.number(), z.boolean(), z.null()]).meta({ secret: true });

export const formArgument = z
  .object(Object.fromEntries(Object.entries(SETTINGS).map(([name, shape]) => [name, shape.nullish()])))
  .catchall(variable);

export const allowUndeclared = z
  .boolean()
  .optional()
  .describe("Store a key that is no field of the app's form, though the app may not get it");

export interface FormEdit extends Pick<Prepared, "diff" | "dangers" | "holds" | "basis"> {
  /** The whole form to send, since the Hub replaces the stored one. */
  form: JsonObject;
  /** The changed keys, with their old and their new values. Null means no value. */
  before: JsonObject;
  after: JsonObject;
}

export function isSameValue(one: unknown, other: unknown): boolean {
  return String(one ?? "") === String(other ?? "");
}

/** Converts stored values to the types of `formArgument`. The Hub keeps whatever types a client submitted. */
export function asArgument(stored: JsonObject): JsonObject {
  const converted = (name: string, value: unknown) => {
    if (typeof value !== "string") return value;
    if (value === "") return null;
    return NUMERIC_SETTINGS.includes(name) ? Number(value) : value.replace(/\r\n|[\r\n]/g, " ");
  };
  return Object.fromEntries(Object.entries(stored).map(([name, value]) => [name, converted(name, value)]));
}

/** The form that reinstalls an app as it is now. The login and the custom domain may only be in the app's columns. */
export function formToReinstall({ app, info }: InstalledApp): JsonObject {
  const fields = fieldsOf(info);
  const submitted = Object.entries(app.config).filter(
    ([name]) => fields.get(name)?.type !== "random" && name !== "skipRun",
  );
  const carried = Object.keys(CLEARED).flatMap((name) => (app[name] ? [[name, app[name]]] : []));
  return asArgument(Object.fromEntries([...submitted, ...carried]));
}

/** Merges the caller's values into an app's stored form. A null removes its key. */
export function editForm(
  context: Context,
  record: AppRecord,
  given: JsonObject,
  mayBeUndeclared = false,
): FormEdit {
  const { app, info } = record;
  const stored = app?.config ?? {};
  const fields = fieldsOf(info);
  learnFormSecrets(forCallerArguments(context), record, given);

  const kept = Object.entries(stored).filter(
    ([name]) => ![...CUSTOM_DOMAIN_KEYS, ...ONE_TIME_KEYS].includes(name),
  );
  const form = new Map(kept);
  const [before, after]: [JsonObject, JsonObject] = [{}, {}];
  for (const [name, raw] of Object.entries(given)) {
    const field = fields.get(name);
    const value = isBlank(raw) ? (field?.default ?? CLEARED[name] ?? null) : asStored(name, raw, field);
    const former = stored[name] ?? (name in CLEARED ? app?.[name] : undefined) ?? null;
    if (isSameValue(former, value)) continue;
    if (value !== null && !mayBeUndeclared) requireDeclared(name, fields);
    if (value === null) form.delete(name);
    else form.set(name, value);
    before[name] = former;
    after[name] = value;
  }
  const whole = Object.fromEntries(form);
  requireComplete(info.urn, [...fields.values()], whole);

  const changed = Object.keys(after);
  const isMasked = (name: string) =>
    [before, after].some((side) => isSecretValue(context, info, name, side[name]));
  const staysMasked = changed.every((name) => isSecretKey(context, info, name));
  return {
    form: whole,
    before,
    after,
    diff: changed.map((name) => ({
      field: name,
      before: before[name],
      after: after[name],
      secret: isMasked(name),
    })),
    basis: stored,
    dangers: dangersOf(record, whole, after),
    // Moving a secret to a key that results show would reveal it, so that counts as a copy.
    holds: staysMasked ? Object.values(stored).map(String) : [],
  };
}

function asStored(name: string, value: unknown, field: Field | undefined): unknown {
  const refuse = (why: string) => new Problem("invalid_arguments", `${name} ${why}`);
  if (field?.type === "random")
    throw refuse("is generated by the Hub, which ignores any value for it. Leave it out.");
  if (/[\r\n]/.test(String(value))) {
    throw refuse("contains a line break, which the Hub would turn into a space. Give it on one line.");
  }
  // Send text, because the Hub treats the number 0 as no value, and only validates text.
  if (field?.type !== "boolean") return field ? String(value) : value;
  if (!["true", "false"].includes(String(value))) throw refuse("must be true or false.");
  return String(value) === "true";
}

/** Throws if a required field is empty. That also prevents wiping a form whose values the Hub withholds from the key. */
function requireComplete(urn: string, fields: Field[], form: JsonObject): void {
  const askable = fields.filter(({ type }) => type !== "random");
  const missing = askable.filter((field) => field.required && isBlank(form[field.name] ?? field.default));
  if (missing.length === 0) return;
  const names = missing.map(({ name, label }) => `${name} (${label})`).join(", ");
  const hint = missing.some(({ secret }) => secret) ? " For a new password, pass {{generate}}." : "";
  throw new Problem("invalid_arguments", `The form of ${urn} needs a value for ${names}.${hint}`, {
    data: {
      fields: toTable(
        askable.map((field) => ({ ...field })),
        ["name", "label", "type", "required", "default"],
      ),
    },
  });
}

/** The Hub would store an undeclared key and restart the app, but not pass the variable to it. */
function requireDeclared(name: string, fields: Map<string, Field>): void {
  if (isSetting(name) || fields.has(name)) return;
  const hint = didYouMean(name, [...fields.keys(), ...Object.keys(SETTINGS)]);
  throw new Problem(
    "invalid_arguments",
    `${name} is not a field of this app's form, so the Hub may not pass it on.${hint} ` +
      'Other variables belong in the "appEnv" of hub.update_user_config. To store it anyway, pass "allowUndeclared".',
  );
}

/** The Hub's login is enforced by its proxy, which a host port bypasses. Local mode always opens a host port. */
function opensPort(settings: JsonObject): boolean {
  return modeOf(settings) === "local" || settings.openPort !== false;
}

function dangersOf(record: AppRecord, form: JsonObject, after: JsonObject): string[] {
  const { app, info } = record;
  const present = isInstalled(record) ? settingsOf(record) : {};
  const hasLogin = form.enableAuth ?? app?.enableAuth;
  const keptBackups = Number(after.maxBackups) || Infinity;
  return [
    CUSTOM_DOMAIN_KEYS.some((name) => name in after) &&
      `Changes the custom domain of ${info.name}, which may take that domain from its current user.`,
    app?.enableAuth && !hasLogin && `Removes the Hub's login from ${info.name}.`,
    isPublic(form) &&
      !isPublic(present) &&
      !hasLogin &&
      `Opens ${info.name} to the internet without the Hub's login.`,
    hasLogin &&
      opensPort(form) &&
      !opensPort(present) &&
      `Opens a port of ${info.name} on the Hub's machine, which the Hub's login does not cover.`,
    app &&
      keptBackups < (app.maxBackups || Infinity) &&
      `Keeps only ${keptBackups} backups of ${info.name}: its next backup deletes the older ones.`,
  ].filter((danger) => typeof danger === "string");
}
