import type { NextCall } from "../core/result.ts";
import type { Context } from "./context.ts";
import type { Call } from "./operation.ts";
import type { Resource } from "./resource.ts";

/** What a visitor's request depends on, from the outside in. */
export const HOPS = [
  "provider",
  "zone",
  "record",
  "address",
  "load_balancer",
  "firewall",
  "server",
  "proxy",
  "certificate",
  "route",
  "upstream",
  "application",
  "deployment",
  "database",
] as const;
export type Hop = (typeof HOPS)[number];

/** The hops that are resources. A `proxy` is the software on a machine that takes requests for routes or applications. */
export type Part = Exclude<Hop, "provider" | "upstream" | "deployment">;

/** TCP ports that a firewall lets in. */
export interface Opening {
  from: number;
  to: number;
  /** Networks. */
  sources: string[];
}

export interface Forward {
  port: number;
  toPort: number;
  targets: {
    /** The id of a linked server, or else an address. */
    server?: string;
    address?: string;
    /** Through a private network, which no firewall filters. */
    privately: boolean;
    health: "healthy" | "unhealthy" | "unknown";
  }[];
}

/** What joins a resource to those of other providers, beyond its domains, addresses and links. */
export interface Wiring {
  /** A record: the name that it is an alias of. */
  alias?: string;
  /** A record: the hosts that it names for mail or another service that is no web site. */
  hosts?: string[];
  /** A zone or a record: the names below it are kept elsewhere. */
  keptElsewhere?: boolean;
  /** A firewall, or a server with its own: all that it lets in. */
  inbound?: Opening[];
  forwards?: Forward[];
  /** A route: its backends, as `host:port`. */
  upstreams?: string[];
  /** A route: those of its backends that the proxy's own checks find dead. */
  down?: string[];
  /** A route: where its proxy takes requests, as far as the provider knows. */
  entrance?: { host?: string; port?: number };
  /** A route or an application: the domains that it serves without TLS. */
  plain?: string[];
  /** An application: its platform puts it on the internet, behind the platform's login or not. */
  published?: { login: boolean };
  /** An application or a database: its names inside a container network, and the ports there. */
  inside?: { names: string[]; ports: number[] };
  /** An application: the `host:port` pairs, or hosts, that its settings tell it to connect to. Never shown. */
  dials?: string[];
  /** A certificate. */
  expiresAt?: string;
}

export interface Fault {
  /** By default the part that the resource plays. */
  hop?: Hop;
  /** By default the resource's. */
  ref?: string;
  /** What was seen, as a whole sentence. */
  evidence: string;
  /** The call that would fix it or, failing that, show more. Words only where a person must act. */
  fix: NextCall | string;
  /** Visitors are still served. */
  warning?: boolean;
  /** It does not matter to what has no domain, as a stopped proxy does not to a database. */
  onlyForVisitors?: boolean;
  /** The hops whose failure would explain it. */
  follows?: Hop[];
}

/** What only further reads can tell. */
export interface Examination {
  faults?: Fault[];
  /** The faults of what a proxy serves, by ref, since one read tells of them all. */
  served?: Record<string, Fault[]>;
  /** Why the resource's own state is not known. */
  unknown?: string;
  /** What else could not be checked. */
  unchecked?: string[];
  wiring?: Wiring;
}

/** The part that a kind of resource plays in the estate. */
export interface Role {
  part: Part;
  /** What is wrong by its listed state alone. */
  faults?(resource: Resource, ref: string): Fault[];
  examine?(context: Context, resource: Resource): Promise<Examination>;
  /** An application: only the `dials` that `examine` would find, where that takes fewer requests. */
  dials?(context: Context, resource: Resource): Promise<Examination>;
  /** Examining reads only cached lists. */
  examinedForFree?: boolean;
  /** A zone: points a name at addresses of one family. */
  point?(zone: Resource, name: string, addresses: string[]): Call;
  /** A record: takes addresses out of it. */
  withdraw?(record: Resource, addresses: string[]): Call;
  /** A firewall: lets everyone reach a TCP port. */
  open?(firewall: Resource, port: number): Call;
  /** A route: replaces one backend. */
  repoint?(route: Resource, from: string, to: string): Call;
}

export function controlCall(ref: string, action: string): NextCall {
  return { tool: "control", args: { targets: [ref], action } };
}

export function writeCall({ operation, args }: Call): NextCall {
  return { tool: "write_operation", args: { operation, args } };
}
