import * as z from "zod";
import { tryParse } from "../../../transport/reply.ts";
import type { Dialect } from "../../../transport/types.ts";

const ERROR = z.object({ error: z.string() });

/** The code of the router's own 404, which says nothing about any row. */
export const NO_SUCH_ROUTE = "no_such_route";

const FIXES: [RegExp, string][] = [
  [/admin allowlist/, "Add this machine's address to the IP allowlist in CaddyUI's settings."],
  [/scope/, 'This needs a token with the scope "full"; "proxy_write" may change only proxy hosts.'],
  [
    /^read-only account/,
    'The token belongs to a user with the role "view". Use the token of a user who may write.',
  ],
  [/^admin access required/, "Use a token that an admin made."],
  [/^forbidden$/, "The row belongs to another user. Use that user's token, or an admin's."],
  [/^Upstream ".*" is not allowed/, "Only an admin's token may route to an internal address."],
  [/^json_data is required/, 'This version cannot turn Caddyfile text into a route. Pass "json_data".'],
];

export const dialect: Dialect = {
  authorize: (token) => ({ authorization: `Bearer ${token}` }),

  explain({ status, text }) {
    const fromHandler = tryParse(text, ERROR)?.error;
    if (status === 404 && fromHandler === undefined) {
      const message =
        "There is no such route. Check that the connection's url is CaddyUI's own address, without /api/v1, " +
        "and that its version is 2.13 or later: older ones, such as 2.7.6, have no API and no tokens.";
      return { reason: "unsupported", code: NO_SUCH_ROUTE, message };
    }
    const errorText = (fromHandler ?? text).trim();
    const fix = FIXES.find(([pattern]) => pattern.test(errorText))?.[1];
    return { message: fix ? `${errorText.replace(/\.$/, "")}. ${fix}` : errorText };
  },
};
