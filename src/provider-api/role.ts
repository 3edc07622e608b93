import type { NextCall } from "../core/result.ts";
import type { Call } from "./call.ts";
import type { ContainerLabels } from "./container-labels.ts";
import type { ContainerWiring } from "./container-wiring.ts";
import type { Context } from "./context.ts";
import type { LabelledRequest } from "./label-routing.ts";
import type { MachineAccess, PortRestriction } from "./port-restriction.ts";
import type { Resource } from "./resource.ts";

/** The things that a visitor's request passes through or depends on, from the outside in. */
export const HOPS = [
  "provider",
  "zone",
  "record",
  "cdn",
  "tunnel",
  "address",
  "load_balancer",
  "firewall",
  "server",
  "container_host",
  "proxy",
  "certificate",
  "route",
  "upstream",
  "application",
  "container",
  "deployment",
  "database",
] as const;
export type Hop = (typeof HOPS)[number];

/**
 * The hops that are resources. A `proxy` is the reverse proxy on a machine, and a `route` is one of its sites.
 * A `container_group`, such as a compose project, is no hop: it only stands for its containers.
 */
export type Part = Exclude<Hop, "provider" | "cdn" | "upstream" | "deployment"> | "container_group";

/** A range of TCP ports that a firewall lets in. */
export interface PortRule {
  from: number;
  to: number;
  /** The networks that may connect, in CIDR notation. */
  sources: string[];
}

/** A TCP port of a container that is published on its host. */
export interface PortBinding {
  address: string;
  port: number;
  /** The port inside the container. */
  inside: number;
  /** The image of a compose file's service. */
  image?: string;
}

/** One listening port of a load balancer. */
export interface Forward {
  port: number;
  toPort: number;
  targets: {
    /** The id of a linked server. A target has either this or an `address`. */
    server?: string;
    address?: string;
    /** The target is reached through a private network, which firewalls do not filter. */
    privately: boolean;
    health: "healthy" | "unhealthy" | "unknown";
  }[];
}

/** One path of a site, and what answers there. A request goes to the longest path that it starts with. */
export interface SitePath {
  /** Undefined if the path applies to every domain of the resource. */
  domain?: string;
  /** A prefix without a wildcard, such as `/` or `/api`. Caddy's `/api/*` is `/api/`, since it does not match `/api`. */
  path: string;
  /** Only this very path matches, and none below it. */
  exact?: boolean;
  /** The proxy forwards to a `backend`, or answers itself with `files`, a `redirect` or a fixed `response`. */
  serves: "backend" | "files" | "redirect" | "response";
  /** Route: the backends of this path, as `host:port`. */
  upstreams?: string[];
  /** Application or container: the port inside the container that the proxy forwards to. */
  port?: number;
  /** Application: the compose service that answers, if it has several containers. */
  service?: string;
  /** Application: the host that the proxy sends this path's visitors to. */
  redirectsTo?: string;
  /** The proxy asks for a login first. */
  login?: boolean;
}

/** How a CDN connects to the origin: `flexible` uses plain HTTP, `full` takes any certificate, `strict` verifies it. */
export type TlsMode = "off" | "flexible" | "full" | "strict";

/** One ingress rule of a tunnel. The first that matches a request applies. */
export interface TunnelRule {
  /** May start with `*.`. Undefined matches every name. */
  hostname?: string;
  /** A regular expression. Never run it: its author is not trusted. */
  path?: string;
  /** A URL as the connector reaches it, such as `http://localhost:80`, or a fixed answer such as `http_status:404`. */
  service: string;
  /** The connector accepts any certificate of an `https` service. */
  skipsTlsVerify?: boolean;
  /** The name that the connector asks an `https` service for, if not the service's own host. */
  serverName?: string;
}

/** Network facts that connect a resource to those of other providers. Each comment starts with the part it is for. */
export interface Wiring {
  /** Record: the target of a CNAME. */
  alias?: string;
  /** Record: the hosts that it names for mail or another service that is not a website. */
  hosts?: string[];
  /** Zone or record: the names below it are delegated to other name servers. */
  delegated?: boolean;
  /** Record: a CDN answers for the name, and forwards to the record's addresses or alias, which DNS does not reveal. */
  proxied?: boolean;
  /** Record: stands for all records of its zone, which the credential may not read. */
  unreadable?: boolean;
  /** Zone: how its CDN connects to the origin. Only `inspect` reads it. */
  tlsMode?: TlsMode;
  /** Tunnel: its ingress rules. Only `inspect` reads them. Undefined if they are in the connector's own config file. */
  rules?: TunnelRule[];
  /**
   * Route, application or container: its paths. If undefined, `/` of each domain goes to its backends.
   * Requests that are selected by a header, a suffix or a regular expression have no entry, so the list may be empty.
   */
  paths?: SitePath[];
  /** Server: the address in its IPv6 network that the provider's images configure. */
  ipv6?: string;
  /** Firewall, or a server with a built-in one: every port that it lets in. */
  inbound?: PortRule[];
  /** Load balancer: its listening ports. */
  forwards?: Forward[];
  /** Route: its backends, as `host:port`. */
  upstreams?: string[];
  /** Route: the backends that fail the proxy's own health checks. */
  down?: string[];
  /** Route: the address that its proxy listens on, as far as the provider knows it. If `isBound`, only there. */
  entrance?: { host?: string; port?: number; isBound?: boolean };
  /** Route or application: the domains that it serves without TLS. */
  plain?: string[];
  /** Application: its platform publishes it on the internet, with or without the platform's login in front. */
  published?: { login: boolean };
  /** Application or database: the ports that its settings publish on its server. */
  bindings?: PortBinding[];
  /** Application or database: why `bindings` may be incomplete. */
  unknownBindings?: string;
  /** Proxy: the ports at which its platform's own admin interface listens on that machine, past the proxy and its TLS. The first is its API's. */
  adminInterface?: { name: string; ports: number[] };
  /** Proxy: the port on which its platform logs in to that machine. */
  sshPort?: number;
  /** Application or database: its host names and ports inside the container network. */
  inside?: { names: string[]; ports: number[] };
  /** Application, database or proxy: the labels that select its containers. */
  containerLabels?: ContainerLabels;
  /** Proxy: the port of its admin API, which listens on the first of its addresses. */
  adminPort?: number;
  /** Container: its networks, names and ports. */
  container?: ContainerWiring;
  /** Application: the hosts or `host:port` pairs that its settings tell it to connect to. Never shown. */
  dials?: string[];
  /** Certificate: its expiry, as an ISO date. */
  expiresAt?: string;
}

/** A problem that `diagnose` reports. */
export interface Fault {
  /** Defaults to the resource's part. */
  hop?: Hop;
  /** Defaults to the resource's ref. */
  ref?: string;
  /** A full sentence that says what was observed. */
  evidence: string;
  /** A call that fixes the fault or shows more about it. Use text only if a person has to act. */
  fix: NextCall | string;
  /** Visitors are still served. */
  warning?: boolean;
  /** The fault is in the settings of this one domain. If that is served all the same, it is a warning. */
  domain?: string;
  /** The fault only affects resources with a domain. A stopped proxy does not affect a database, for example. */
  onlyForVisitors?: boolean;
  /** The hops whose failure would cause this fault. If one has failed, this is ranked as a symptom. */
  follows?: Hop[];
  /** The masked line of a log that shows the cause. Results mark it as untrusted. */
  log?: string;
  /** The fault rests on a status that the platform reports late, so a container that can be read overrules it. */
  lags?: boolean;
  /** The container was stopped, or is a job that has finished. That is only a fault if something needs it to run. */
  ended?: "stopped" | "finished";
}

/** Findings about a resource that need more requests than listing it. */
export interface Inspection {
  faults?: Fault[];
  /** For a proxy: the faults of the resources that it serves, by ref, since one request covers them all. */
  served?: Record<string, Fault[]>;
  /** Why the resource's own state is not known. */
  unknown?: string;
  /** Other checks that could not be made. */
  unchecked?: string[];
  wiring?: Wiring;
  /** For an application: when its latest deployment started, in milliseconds since the epoch, and its short commit. */
  lastDeployment?: { at: number; commit?: string };
}

/** A masked line of a container's log, and the fault that the log or the engine shows, if any. */
export interface Explanation {
  log?: string;
  /** The last lines of the log, masked. */
  lines?: string[];
  fault?: Fault;
}

/** A proxy that routes by containers' labels, with its settings and its log as they were read once. */
export interface LabelRouting {
  /** The fault that keeps the proxy from reading any labels. */
  fault?: Fault;
  /** Finds the fault that keeps a request from its container. */
  explain(request: LabelledRequest): Promise<Fault | undefined>;
}

interface BaseRole {
  /** Finds faults in the listed resource, without a request. */
  faults?(resource: Resource, ref: string): Fault[];
  inspect?(context: Context, resource: Resource): Promise<Inspection>;
  /** `inspect` only reads cached lists, so it is not rationed. */
  inspectsFromCache?: boolean;
  /** Tells the redactor of the secrets that the resource's containers could print. Returns a caveat if some are hidden. */
  learnSecrets?(context: Context, resource: Resource): Promise<string | undefined>;
}

interface ZoneRole extends BaseRole {
  part: "zone";
  /**
   * Sets a name's A or AAAA records. The addresses are all IPv4 or all IPv6. Without `proxied`, a zone with a CDN keeps
   * the name's state, and gives a new name that of most others.
   */
  point(zone: Resource, name: string, addresses: string[], options?: { proxied?: boolean }): Call;
  /** Makes these addresses, or this one alias, a name's only A, AAAA and CNAME records, in one write. */
  replace?(zone: Resource, name: string, values: string[]): Call;
  /** Only for a zone with a CDN: whether the CDN will answer for a name that is pointed at these values. */
  willProxy?(context: Context, zone: Resource, name: string, values: string[]): Promise<boolean>;
  /** Only for a zone with a CDN. */
  setTlsMode?(zone: Resource, mode: TlsMode): Call;
}

/** A tunnel's first address is the host name that a record's alias must have. */
interface TunnelRole extends BaseRole {
  part: "tunnel";
  /** Adds or replaces the ingress rule of a host name. */
  route(tunnel: Resource, rule: TunnelRule & { hostname: string }): Call;
  /** Removes one ingress rule. */
  unroute(tunnel: Resource, rule: TunnelRule & { hostname: string }): Call;
}

interface RecordRole extends BaseRole {
  part: "record";
  /** Removes addresses from a record. */
  withdraw(record: Resource, addresses: string[]): Call;
}

interface FirewallRole extends BaseRole {
  part: "firewall";
  /** Opens a TCP port to everyone. */
  open(firewall: Resource, port: number): Call;
}

interface ServerRole extends BaseRole {
  part: "server";
  /** Works out the writes that let only some networks reach a TCP port of these machines. Only reads. */
  restrict?(context: Context, port: number, wanted: MachineAccess[]): Promise<PortRestriction>;
}

interface RouteRole extends BaseRole {
  part: "route";
  /** Replaces one backend. Leave it out for routes that have none, such as redirects. */
  repoint?(route: Resource, from: string, to: string): Call;
  /**
   * Takes names from a route for good, and deletes the route with its last one. Undefined if that cannot be done.
   * Leave it out if the kind's `unexpose` does the same.
   */
  remove?(route: Resource, domains: string[]): Call | undefined;
  /** Sends every visitor's requests for one path to another backend. Undefined if a login or the like would stop them. */
  forwardPath?(route: Resource, path: string, to: string): Call | undefined;
}

interface ApplicationRole extends BaseRole {
  part: "application";
  /** Reads only `wiring.dials`, if that takes fewer requests than `inspect`. */
  dials?(context: Context, resource: Resource): Promise<Inspection>;
  /** Sets the port that the proxy forwards to. Undefined if no single setting decides that. */
  setPort?(application: Resource, port: number): Call | undefined;
}

/** The faults that `inspect` finds replace those of `faults`, which only sees the list. */
interface ContainerRole extends BaseRole {
  part: "container";
  /** Reads the wiring with what the list omits: aliases, and the ports of a container that does not run. */
  readWiring(context: Context, container: Resource): Promise<ContainerWiring | undefined>;
  /** Searches the log of a running container for the cause of a failed request, in the lines that contain `about`. */
  explain(context: Context, container: Resource, about?: string): Promise<Explanation>;
  /** Reads a container that `routesByLabels`. Undefined if that proxy's way of routing is not known. */
  readLabelRouting(context: Context, proxy: Resource): Promise<LabelRouting | undefined>;
  /** Attaches the container to a network, with a further name there if `alias` is given. */
  connect(container: Resource, network: string, alias?: string): Call;
}

interface OtherRole extends BaseRole {
  part: Exclude<
    Part,
    "zone" | "record" | "tunnel" | "firewall" | "server" | "route" | "application" | "container"
  >;
}

/** Tells diagnosis, reports and workflows what a kind of resource is, and how to fix it. */
export type Role =
  | ZoneRole
  | RecordRole
  | TunnelRole
  | FirewallRole
  | ServerRole
  | RouteRole
  | ApplicationRole
  | ContainerRole
  | OtherRole;

/** The role, if it is of this part. */
export function roleAs<P extends Part>(role: Role | undefined, part: P): (Role & { part: P }) | undefined {
  const isOfPart = (each: Role | undefined): each is Role & { part: P } => each?.part === part;
  return isOfPart(role) ? role : undefined;
}
