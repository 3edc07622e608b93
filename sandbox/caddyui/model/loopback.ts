import { isIPv4 } from "node:net";

/** The address to connect to if the host is loopback. No resolver is asked, not even for `localhost`. */
export function loopbackAddress(host: string): string | undefined {
  if (host.toLowerCase() === "localhost") return "127.0.0.1";
  if (host === "::1" || host === "[::1]") return "::1";
  return isIPv4(host) && host.startsWith("127.") ? host : undefined;
}

export function requireLoopback(host: string): string {
  const address = loopbackAddress(host);
  if (!address) throw new Error(`The CaddyUI simulator uses loopback only, not "${host}".`);
  return address;
}

export function hostOf(address: string): string {
  return address.replace(/:\d+$/, "");
}
