import { isIP } from "node:net";
import { isLocal, rangeOf } from "../../provider-kit/addresses.ts";

/** Whether a host name is one that public DNS cannot have, such as a container's. */
export function isBareName(host: string): boolean {
  return /^[\w-]+$/.test(host) && !isLocal(host);
}

export function isWildcard(address: string): boolean {
  return rangeOf(address) === "unspecified";
}

/** Whether a port that is bound to an address takes connections to `host`, a name or an address of the same machine. */
export function accepts(bound: string, host: string): boolean {
  if (isWildcard(bound)) return true;
  if (isIP(host) && !isWildcard(host)) return bound === host;
  return isLocal(host) ? bound === "127.0.0.1" || bound === "::1" : !isLocal(bound);
}

export function joinEndpoint(host: string, port: number): string {
  return isIP(host) === 6 ? `[${host}]:${port}` : `${host}:${port}`;
}
