import { isJsonObject, type JsonObject } from "../../core/result.ts";
import type { Context } from "../../provider-api/context.ts";
import { MASK } from "../../redact/mask.ts";
import type { FieldPath } from "../../redact/redactor.ts";
import { isSecretName } from "../../redact/variables.ts";
import { isStandardHandler } from "./handlers.ts";

function wordSet(text: string): Set<unknown> {
  return new Set(text.split(/\s+/));
}

/** Below these the user or a plugin chooses the keys, so a key's name says nothing about its value. */
const FREE_FORM =
  wordSet(`headers header header_regexp query env vars vars_regexp expression mappings defaults
  provider providers storage dns external_account`);

/** The keys directly below these name a thing, and a server may well be called "auth". */
const NAMED_THINGS = wordSet("servers named_routes certificate_authorities logs logger_names");

const STANDARD_APPS = wordSet("http tls pki");

/** Keys that say what an object is, and not what it holds. */
const STRUCTURAL = wordSet("@id handler module name root algorithm realm username");

/** Directly below these, even such a key is the user's. */
const USERS_KEYS = wordSet("query env vars");

const HARMLESS_HEADERS = wordSet(`host location content-type cache-control connection upgrade vary server
  strict-transport-security referrer-policy x-content-type-options x-frame-options x-forwarded-proto
  x-forwarded-port x-forwarded-host x-forwarded-method access-control-allow-origin access-control-allow-methods`);

const ONLY_PLACEHOLDERS = /^(\{(http|env|file|system|time)\.[\w./-]+\}[:/]*)+$/;
const LITERAL_QUERY_VALUE = /([?&][^=&?]{1,100}=)(?!\{[\w.-]+\}(?:&|$))[^&#]+/g;

/** Looks only at the end of the path and at the owner, so that it holds for any part of a config. */
export function isSecretField(path: FieldPath, owner: JsonObject): boolean {
  const key = String(path.at(-1));
  const value = owner[key];
  const values: unknown[] = [value].flat();
  if (NAMED_THINGS.has(path.at(-2))) return false;
  if (values.every((item) => typeof item === "string" && ONLY_PLACEHOLDERS.test(item))) return false;
  if (key === "key" && path.at(-3) === "load_files") return false;
  if (key === "body" || isSecretName(key)) return true;

  if (key !== "handler" && key !== "@id" && isPluginHandler(owner)) return true;
  // What is left is judged value by value, further down.
  if (value === undefined || values.some(isJsonObject)) return false;
  if (values.some((item) => typeof item === "string" && maskQuery(item) !== item)) return true;
  if (!isFreeForm(path, owner)) return false;
  const isHeader = path.includes("headers") || path.includes("header");
  if (isHeader) return key !== "delete" && !HARMLESS_HEADERS.has(key.toLowerCase());
  if (owner.handler === "vars") return !["handler", "@id", "root"].includes(key);
  return USERS_KEYS.has(path.at(-2)) || !STRUCTURAL.has(key);
}

function isPluginHandler({ handler }: JsonObject): boolean {
  return typeof handler === "string" && !isStandardHandler(handler);
}

function isFreeForm(path: FieldPath, owner: JsonObject): boolean {
  if (owner.handler === "vars") return true;
  return path.some((segment, index) => {
    const parent = path[index - 1];
    if (parent === "apps") return !STANDARD_APPS.has(segment);
    return FREE_FORM.has(segment) && !NAMED_THINGS.has(parent);
  });
}

/** A URL without the values of its query, where signed links and API keys live. */
export function maskQuery(url: string): string {
  return url.replace(LITERAL_QUERY_VALUE, `$1${MASK}`);
}

/** Takes a whole config or a whole route: a smaller part has lost the keys that mark it as secret. */
export function maskConfig({ redactor }: Context, config: unknown): unknown {
  return redactor.fields(config, isSecretField);
}
