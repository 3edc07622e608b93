import { type Backend, rangeOf } from "../addresses.ts";
import { dangerousServiceOn } from "../dangerous-ports.ts";

const METADATA_HOSTS = ["metadata.google.internal", "100.100.100.200", "[fd00:ec2::254]"];

/** What is usually at this address, if that is more than a web app. */
export function describeSensitiveTarget({ tcp }: Backend): string | undefined {
  if (!tcp) return "a Unix socket on Caddy's host, which may be an admin API";
  if (rangeOf(tcp.host) === "linkLocal" || METADATA_HOSTS.includes(tcp.host.replace(/\.$/, ""))) {
    return "an address at which clouds hand out a machine's credentials";
  }
  const service = dangerousServiceOn(tcp.port);
  return service && `the usual port of ${service}`;
}

export function describeExposure(what: string, { dial }: Pick<Backend, "dial">): string {
  return `It opens ${what} (${dial}) to whoever can reach the site.`;
}
