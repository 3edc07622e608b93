import { ConfigError, type Environment } from "../../config/types.ts";
import { isSet, withoutUnset } from "../../config/variables.ts";
import { type Listening, listIn, portOf, type ServeFlags, tlsOf } from "../../gateway/settings.ts";

const HOST = "VBCDX_COOLIFY_HTTP_HOST";
const CERT = "VBCDX_COOLIFY_TLS_CERT";
const KEY = "VBCDX_COOLIFY_TLS_KEY";
const ORIGINS = "VBCDX_COOLIFY_HTTP_ALLOWED_ORIGINS";
const REQUEST_TIMEOUT_MS = 15_000;

export interface HttpSettings extends Listening {
  allowedOrigins: string[];
}

export function httpSettings(given: Environment, flags: ServeFlags): HttpSettings {
  // Treating these as unset would serve without TLS, or on an unintended address.
  const unexpanded = [HOST, CERT, KEY].find((name) => given[name]?.trim() && !isSet(given[name]));
  if (unexpanded) {
    throw new ConfigError(
      `${unexpanded} holds a variable that was not expanded. Write the value out, or unset it.`,
    );
  }
  const env = withoutUnset(given);
  return {
    host: flags.host ?? env[HOST]?.trim() ?? "127.0.0.1",
    port: portOf(env, flags.port, ["VBCDX_COOLIFY_HTTP_PORT"]),
    tls: tlsOf(env, CERT, KEY),
    requestTimeoutMs: REQUEST_TIMEOUT_MS,
    allowedOrigins: listIn(env, ORIGINS).map(originOf),
  };
}

function originOf(entry: string): string {
  const url = /^https?:\/\/[^*]+$/i.test(entry) ? URL.parse(entry) : null;
  if (url && url.href === `${url.origin}/`) return url.origin;
  throw new ConfigError(
    `${ORIGINS} must list origins such as https://chat.example.com:8443, with commas, and no path or wildcard.`,
  );
}
