import * as z from "zod";
import { tryParse } from "../../transport/reply.ts";
import type { Dialect, Reply } from "../../transport/types.ts";

const ERROR = z.object({ error: z.string() });

/** Caddy sends these errors with status 500, although the request is invalid and the running config is kept. */
const BAD_INPUT =
  /^(loading config: )?(loading new config|indexing config|decoding request body|invalid traversal path)|array index|key (already exists|does not exist)/;

function errorTextOf(reply: Reply): string {
  return tryParse(reply.text, ERROR)?.error ?? "";
}

export const dialect: Dialect = {
  // Caddy has no authentication of its own; a token is for a proxy in front of it.
  authorize: (token) => ({ authorization: `Bearer ${token}` }),

  explain(reply, connection) {
    const errorText = errorTextOf(reply);
    const { host, origin } = new URL(connection.url);
    if (reply.status === 412) {
      return {
        message: "Somebody else changed the config at the same moment. Nothing was written; try again.",
      };
    }
    if (errorText.startsWith("host not allowed")) {
      const fix = `Add "${host}" to admin.origins in Caddy's config, or use a name listed there in the connection's url`;
      return { message: `${errorText}. ${fix} (without a list: the address in admin.listen).` };
    }
    if (reply.status === 403 && /origin/i.test(errorText)) {
      return { message: `${errorText}. Add "${origin}" to admin.origins in Caddy's config.` };
    }
    if (BAD_INPUT.test(errorText)) {
      const message = `Caddy rejected the change and kept its earlier config: ${errorText}`;
      return { reason: "invalid_arguments", impact: "none", message };
    }
    if (reply.status === 404 && !errorText) {
      const message = "There is no such endpoint. Check that the connection's url is Caddy's admin address.";
      return { reason: "unexpected_response", message };
    }
    return { message: errorText || undefined };
  },

  // These headers are only sent on demand: Caddy 2.11 refuses any Origin on a socket, and TCP needs a real Host.
  renegotiate(reply, connection): Record<string, string> | undefined {
    if (reply.status !== 403) return undefined;
    const errorText = errorTextOf(reply);
    if (connection.socketPath && errorText.startsWith("host not allowed")) return { host: "" };
    return /origin ''|missing required Origin/.test(errorText)
      ? { origin: new URL(connection.url).origin }
      : undefined;
  },
};
