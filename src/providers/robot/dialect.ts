import * as z from "zod";
import { tryParse } from "../../transport/reply.ts";
import type { Dialect } from "../../transport/types.ts";
import { rateLimitOf } from "./rate-limit.ts";

const HOUR_SECONDS = 3600;

const names = z.array(z.string()).catch([]);
const count = z.number().positive().optional().catch(undefined);

const errorBody = z.object({
  error: z.object({
    code: z.string(),
    message: z.string().catch(""),
    missing: names,
    invalid: names,
    max_request: count,
    interval: count,
  }),
});

const FIXES: [code: RegExp, fix: string][] = [
  [
    /^UNAUTHORIZED$/,
    "Use the webservice user from the Robot panel's settings, not the account login or a Cloud token. " +
      "These credentials are not tried again, because three failed logins block this address for 10 minutes",
  ],
  [/_IN_PROCESS$|^FAILOVER_LOCKED$/, "An earlier change is still running. Repeat the call when it is done"],
  [
    /^FAILOVER_NEW_SERVER_NOT_FOUND$/,
    "Pass a server's main IP or, for IPv6, the address of its main network",
  ],
  [/^BOOT_(ALREADY_ENABLED|BLOCKED)$/, "See what is armed with robot.get_boot, and deactivate that first"],
  [/^RESET_MANUAL_ACTIVE$/, "Wait until the technician has finished"],
  [/^RDNS_ALREADY_EXISTS$/, "Replace the record with robot.set_rdns"],
  [/^KEY_ALREADY_EXISTS$/, "Find its fingerprint with robot.list_keys"],
  [/^WINDOWS_MISSING_ADDON$/, "Order a Windows licence for this server first"],
  [/^VSWITCH_VLAN_NOT_UNIQUE$/, "Choose a VLAN that none of these servers has on another vSwitch"],
  [/_NOT_AVAILABLE$|^FIREWALL_PORT_NOT_FOUND$/, "Robot does not offer this for that server or address"],
];

/** Robot sends these error codes with a 404, although the resource exists. */
const LACKS_FEATURE = /_NOT_AVAILABLE$|^FIREWALL_PORT_NOT_FOUND$|^WINDOWS_(MISSING_ADDON|OUTDATED_VERSION)$/;

export const dialect: Dialect = {
  authorize: (password, { user = "" }) => ({
    authorization: `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`,
  }),

  blocksAfterFailedLogins: true,

  rateLimit: rateLimitOf,

  explain({ status, text }) {
    const error = tryParse(text, errorBody)?.error;
    // A 404 without Robot's error body does not prove that the resource is gone.
    if (!error) return status === 404 ? { reason: "unexpected_response" } : {};

    const { code, missing, invalid, max_request: maxCalls, interval = HOUR_SECONDS } = error;
    if (code === "RATE_LIMIT_EXCEEDED") {
      const limit = maxCalls ? `${maxCalls} calls in ${interval} s` : "calls";
      // Robot does not say when its window began, so only the whole interval is sure to be enough.
      const retryAfterMs = interval * 1000;
      return {
        code,
        reason: "rate_limited",
        retryAfterMs,
        message: `This operation has used up its ${limit}.`,
      };
    }
    const sentences = [
      `${error.message.replace(/\.$/, "")} (${code})`.trim(),
      missing.length > 0 && `Missing: ${missing.join(", ")}`,
      invalid.length > 0 && `Invalid: ${invalid.join(", ")}`,
      FIXES.find(([pattern]) => pattern.test(code))?.[1],
    ];
    return {
      code,
      reason: LACKS_FEATURE.test(code) ? "unsupported" : undefined,
      impact: code === "FAILOVER_NOT_COMPLETE" ? "unknown" : undefined,
      message: `${sentences.filter(Boolean).join(". ")}.`,
    };
  },
};
