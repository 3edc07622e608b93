import * as z from "zod";
import type { JsonObject } from "../../core/result.ts";
import type { Context } from "../../provider-api/context.ts";
import { isSecretField as isSecretInCaddy, maskConfig, maskQuery } from "../../provider-kit/caddy/secrets.ts";
import { MASK } from "../../redact/mask.ts";
import { maskPatterns } from "../../redact/patterns.ts";
import type { FieldPath } from "../../redact/redactor.ts";
import { isSecretName } from "../../redact/variables.ts";
import { tryParse } from "../../transport/reply.ts";

/** Caddyfile directives whose arguments say where requests go. The person who approves a plan must see those. */
const PLAIN_DIRECTIVES = new Set(
  "bind encode file_server handle handle_path import php_fastcgi redir reverse_proxy root route to".split(
    " ",
  ),
);

export function isSecretField(path: FieldPath, owner: JsonObject): boolean {
  const key = String(path.at(-1));
  const start = path.indexOf("json_data") + 1;
  if (start > 0 && start < path.length) return isSecretInCaddy(path.slice(start), owner);
  // `json_data` is only a string if it could not be parsed. Its secrets cannot be found then, so all of it is masked.
  if (key === "json_data") return typeof owner[key] === "string";
  return key === "caddyfile_src" || isSecretName(key);
}

/** Prepares a row for the engine to mask. The private key is removed here, so that not even `reveal` can show it. */
export function recordOf({ key_pem, ...row }: JsonObject): JsonObject {
  const { json_data, cert_pem } = row;
  return {
    ...row,
    ...(typeof json_data === "string" && { json_data: tryParse(json_data, z.unknown()) ?? json_data }),
    // People paste files that hold the key after the certificate.
    ...(typeof cert_pem === "string" && { cert_pem: maskPatterns(cert_pem) }),
  };
}

export function showRoutes(context: Context, json: string): unknown {
  const routes = tryParse(json, z.unknown());
  return routes === undefined ? MASK : maskConfig(context, routes);
}

/** Masks all arguments in a Caddyfile, except the site addresses and those of `PLAIN_DIRECTIVES`. */
export function outlineCaddyfile(text: string): string {
  const lines = text
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith("#"));
  // Mask everything if a value spans several lines, since any word in it could be mistaken for a directive.
  if (lines.some((line) => /<<|`|\\"/.test(line) || line.split('"').length % 2 === 0)) return MASK;
  const outline = (line: string, index: number) => {
    const words = line.replace(/\s#.*/, "").split(/\s+/);
    const [first = ""] = words;
    const opensBlock = words.at(-1) === "{";
    const plain = PLAIN_DIRECTIVES.has(first) || (index === 0 && opensBlock);
    if (plain) return maskQuery(words.join(" "));
    const hasArguments = words.length > (opensBlock ? 2 : 1);
    const name = /^(@?[a-z_]+|[{}])$/.test(first) ? first : MASK;
    return [name, ...(hasArguments ? [MASK] : []), ...(opensBlock && first !== "{" ? ["{"] : [])].join(" ");
  };
  return lines.map(outline).join("\n");
}
