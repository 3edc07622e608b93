import { isIP } from "node:net";
import type { Plan } from "../http/collection.ts";
import type { Call } from "../http/route.ts";
import { defaultPointer, hasAddress } from "../model/addresses.ts";
import { invalid } from "../model/errors.ts";
import type { Address } from "../model/rows.ts";
import { removeWhere } from "../model/table.ts";

/** Null resets an IPv4 address to its default name, and removes the name of an IPv6 address. */
export function readPointer({ body }: Call): { ip: string; dns_ptr: string | null } {
  const ip = body.matching("ip", (text) => isIP(text) > 0, "must be an IP address");
  if (!body.sent("dns_ptr")) throw invalid("dns_ptr", "is required");
  if (!body.has("dns_ptr")) return { ip, dns_ptr: isIP(ip) === 4 ? defaultPointer(ip) : null };
  return { ip, dns_ptr: body.matching("dns_ptr", /^([a-z0-9-]+\.)+[a-z0-9-]+$/i, "must be a host name") };
}

export function planPointer(call: Call, addresses: (Address | undefined)[]): Plan {
  const { ip, dns_ptr } = readPointer(call);
  const owner = addresses.find((address) => address && hasAddress(address.ip, ip));
  if (!owner) throw invalid("ip", "does not belong to this resource");
  return {
    done() {
      removeWhere(owner.dns_ptr, (entry) => entry.ip === ip);
      if (dns_ptr) owner.dns_ptr.push({ ip, dns_ptr });
    },
  };
}
