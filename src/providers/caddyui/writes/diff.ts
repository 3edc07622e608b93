import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Difference } from "../../../provider-api/write.ts";
import { MASK } from "../../../redact/mask.ts";
import { readLeaf } from "../pem.ts";
import { outlineCaddyfile, showRoutes } from "../secrets.ts";

function show(context: Context, field: string, value: unknown): unknown {
  if (typeof value !== "string" || value === "") return value;
  if (field === "key_pem") return MASK;
  if (field === "json_data") return showRoutes(context, value);
  if (field === "caddyfile_src") return outlineCaddyfile(value);
  if (field !== "cert_pem") return value;
  const leaf = readLeaf(value);
  return leaf
    ? `${leaf.domains.join(", ")} until ${leaf.expiresAt.toJSON()}, SHA-256 ${leaf.fingerprint.slice(0, 11)}`
    : "not a certificate";
}

export function diffOf(
  context: Context,
  fields: string[],
  before: JsonObject = {},
  after: JsonObject = {},
): Difference[] {
  return fields.map((field) => ({
    field,
    before: show(context, field, before[field]),
    after: show(context, field, after[field]),
  }));
}

/** Includes short values, so that a plan's title says what is set. */
export function describeChanges(changes: JsonObject): string {
  const describe = ([field, value]: [string, unknown]) =>
    /^(json_data|caddyfile_src|\w+_pem)$/.test(field) || String(value).length > 60
      ? `new ${field}`
      : `${field}=${value}`;
  return Object.entries(changes).map(describe).join(", ");
}
