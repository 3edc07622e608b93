import { isIP, isIPv6 } from "node:net";
import * as z from "zod";

export const SERVER_KIND = "dedicated_server";

export const text = z.string().min(1);
export const numericId = z.number().int().min(1);
export const serverNumber = text.meta({ kind: SERVER_KIND });

export const address = z
  .string()
  .refine((value) => isIP(value) !== 0 && !value.includes("%"), "Pass an IP address, without a mask");

export const fingerprint = z
  .string()
  .regex(/^[0-9a-f]{2}(:[0-9a-f]{2}){15}$/, "Pass an MD5 fingerprint as robot.list_keys shows it");

export const authorizedKeys = z.array(fingerprint).optional().describe("fingerprints of stored keys");

export const cancellationDate = z
  .string()
  .refine((value) => value === "now" || z.iso.date().safeParse(value).success, 'Pass yyyy-MM-dd or "now"')
  .describe("yyyy-MM-dd or now");

export const noArgs = z.strictObject({});
export const byServer = z.strictObject({ server_number: serverNumber });
export const byIp = z.strictObject({ ip: address });
export const byNet = z.strictObject({ net: address.describe("the subnet's address, without its mask") });
export const byId = z.strictObject({ id: numericId });
export const serverFilter = z.strictObject({ server_ip: address.optional().describe("a server's main IP") });

/** Normalizes an IPv6 address, so that two can be compared as text. */
export function canonicalIp(ip: string): string {
  return isIPv6(ip) ? new URL(`http://[${ip}]`).hostname.slice(1, -1) : ip;
}
