import { isJsonObject, type JsonObject } from "../../core/result.ts";
import type { Context } from "../../provider-api/context.ts";
import { MASK } from "../../redact/mask.ts";
import type { FieldPath } from "../../redact/redactor.ts";
import { isSecretName } from "../../redact/variables.ts";
import { isStandardHandler } from "./handlers.ts";

function wordSet(text: string): Set<unknown> {
  return new Set(text.split(/\s+/));
}

/** Below these keys the user or a plugin chooses the names, so a name does not show whether its value is secret. */
const FREE_FORM =
  wordSet(`headers header header_regexp query env vars vars_regexp expression mappings defaults
  provider providers storage dns external_account`);

/** The children of these keys are user-chosen names and never secrets, even if a server is called "auth". */
const NAMED_COLLECTIONS = wordSet("servers named_routes certificate_authorities logs logger_names");

const STANDARD_APPS = wordSet("http tls pki");

/** Keys that give an object's type or name, and hold no data. */
const STRUCTURAL = wordSet("@id handler module name root algorithm realm username");

/** Directly below these keys, even a structural key is user data. */
const USER_DATA = wordSet("query env vars");

const HARMLESS_HEADERS = wordSet(`host location content-type cache-control connection upgrade vary server
  strict-transport-security referrer-policy x-content-type-options x-frame-options x-forwarded-proto
  x-forwarded-port x-forwarded-host x-forwarded-method access-control-allow-origin access-control-allow-methods`);

const ONLY_PLACEHOLDERS = /^(\{(http|env|file|system|time)\.[\w./-]+\}[:/]*)+$/;
const LITERAL_QUERY_VALUE = /([?&][^=&?]{1,100}=)(?!\{[\w.-]+\}(?:&|$))[^&#]+/g;

/** Uses only the end of the path and the owning object, so that it works on any part of a config. */
export function isSecretField(path: FieldPath, owner: JsonObject): boolean {
  const key = String(path.at(-1));
  const value = owner[key];
  const values: unknown[] = [value].flat();
  if (NAMED_COLLECTIONS.has(path.at(-2))) return false;
  if (values.every((item) => typeof item === "string" && ONLY_PLACEHOLDERS.test(item))) return false;
  if (key === "key" && path.at(-3) === "load_files") return false;
  if (key === "body" || isSecretName(key)) return true;

  if (key !== "handler" && key !== "@id" && isPluginHandler(owner)) return true;
  // The members of a nested object are judged one by one, when the redactor descends into it.
  if (value === undefined || values.some(isJsonObject)) return false;
  if (values.some((item) => typeof item === "string" && maskQuery(item) !== item)) return true;
  if (!isFreeForm(path, owner)) return false;
  const isHeader = path.includes("headers") || path.includes("header");
  if (isHeader) return key !== "delete" && !HARMLESS_HEADERS.has(key.toLowerCase());
  if (owner.handler === "vars") return !["handler", "@id", "root"].includes(key);
  return USER_DATA.has(path.at(-2)) || !STRUCTURAL.has(key);
}

function isPluginHandler({ handler }: JsonObject): boolean {
  return typeof handler === "string" && !isStandardHandler(handler);
}

function isFreeForm(path: FieldPath, owner: JsonObject): boolean {
  if (owner.handler === "vars") return true;
  return path.some((segment, index) => {
    const parent = path[index - 1];
    if (parent === "apps") return !STANDARD_APPS.has(segment);
    return FREE_FORM.has(segment) && !NAMED_COLLECTIONS.has(parent);
  });
}

/** Masks the values in a URL's query, which may be signatures or API keys. */
export function maskQuery(url: string): string {
  return url.replace(LITERAL_QUERY_VALUE, `$1${MASK}`);
}

/** Pass a whole config or a whole route. A smaller part lacks the parent keys that mark a value as secret. */
export function maskConfig({ redactor }: Context, config: unknown): unknown {
  return redactor.fields(config, isSecretField);
}
