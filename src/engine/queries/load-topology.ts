import type { Connection } from "../../config/types.ts";
import type { Problem } from "../../core/problem.ts";
import { parseRef } from "../../core/ref.ts";
import type { Unchecked } from "../../core/result.ts";
import type { Part } from "../../provider-api/role.ts";
import { hostsNamedIn } from "../../topology/dns.ts";
import { Topology } from "../../topology/graph.ts";
import type { Node, NodeConnection } from "../../topology/node.ts";
import {
  type Listing,
  type ListingOptions,
  listResources,
  refOf,
  type Source,
  sourcesOf,
  uncheckedOf,
} from "../resolve/list-resources.ts";
import { gapsIn } from "../resolve/partial-lists.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { ConnectionHandle } from "../runtime/connection-handle.ts";
import { indirectReadContext } from "../runtime/indirect-reads.ts";

/** These parts only depend on the DNS records of their own domains and of hosts they connect to, so other zones can be skipped. */
const PARTS_BEHIND_DNS = ["route", "application", "database", "container", "container_group"];

/** The parts that say what runs where. A server's address may be a name in a zone, or a floating IP. */
export const WORKLOAD_PARTS: Part[] = [
  "application",
  "database",
  "container",
  "container_group",
  "container_host",
  "proxy",
  "server",
  "address",
  "zone",
  "record",
];

const DEFAULT_PORTS: Record<string, number> = { "http:": 80, "https:": 443, "ssh:": 22 };

export interface TopologyOptions {
  connection?: string;
  /** Ignore the cache. */
  fresh?: boolean;
  /** Also list the kinds that have no role, such as volumes. */
  everything?: boolean;
  /** Only list the kinds with these roles. DNS records are read for the hosts that they name. */
  parts?: Part[];
  /** A list that takes longer counts as failed, so that one slow provider does not hold up the rest. */
  timeoutMs?: number;
  /** The refs whose neighbours are needed. DNS zones that cannot affect them are skipped where possible. */
  around?: string[];
  /** A domain that is to be served. Only its zone, and those of the domains that are served already, are read. */
  toServe?: string;
}

export interface LoadedTopology {
  topology: Topology;
  /** More entries are added if the topology reads more zones later. */
  unchecked: Unchecked[];
  /** Set if no list at all could be read. */
  problem?: Problem;
}

/** Lists the resources of the caller's connections, and joins them into one graph. */
export async function loadTopology(scope: CallScope, options: TopologyOptions = {}): Promise<LoadedTopology> {
  const handles = await scope.connectAll(options.connection);
  if (options.fresh) for (const handle of handles) handle.inventory.clear();
  const roleOf = ({ handle, kind }: Source) => handle.provider.roles?.[kind.kind];
  const { around, toServe, parts } = options;
  const sources = sourcesOf(handles).filter((source) => {
    const part = roleOf(source)?.part;
    return part ? (parts?.includes(part) ?? true) : options.everything && !source.kind.secondary;
  });
  const isNarrow =
    parts !== undefined || toServe !== undefined || around?.every((ref) => isBehindDns(handles, ref));
  const byZone = sources.filter(({ kind }) => isNarrow && kind.byZone);

  const connections = new Map(handles.map((handle) => [handle, toNodeConnection(scope, handle)]));
  const nodeConnection = (handle: ConnectionHandle) =>
    connections.get(handle) ?? toNodeConnection(scope, handle);
  const partsOf = ({ found, failures }: Listing) => ({
    nodes: found.map((each): Node => {
      const { handle, kind, resource } = each;
      return { ref: refOf(each), connection: nodeConnection(handle), kind, role: roleOf(each), resource };
    }),
    gaps: failures.map((each) => ({
      connection: nodeConnection(each.handle),
      part: roleOf(each)?.part,
      problem: each.problem,
    })),
  });

  const priority = scope.priority === "read" ? "topology" : scope.priority;
  const listOptions: ListingOptions = { priority, limitMs: options.timeoutMs, allowsExpired: true };
  const listed = sources.filter((source) => !byZone.includes(source));
  const seen = await listResources(scope, listed, listOptions);
  const { nodes, gaps } = partsOf(seen);
  const unchecked = await gapsIn(scope, listed, seen.failures);
  const problem = seen.failures.length === listed.length ? seen.failures[0]?.problem : undefined;

  const recordsOf = async ({ connection: own, resource: { domains } }: Node) => {
    const ofZone = byZone.filter(({ handle }) => nodeConnection(handle) === own);
    const records = await listResources(scope, ofZone, { ...listOptions, domains });
    for (const entry of uncheckedOf(records.failures, sources) ?? []) {
      if (!unchecked.some(({ source }) => source === entry.source)) unchecked.push(entry);
    }
    return partsOf(records);
  };
  const topology = new Topology(
    [...connections.values()],
    nodes,
    gaps,
    byZone.length > 0 ? recordsOf : undefined,
  );
  if (byZone.length > 0) {
    const domains =
      toServe === undefined
        ? (around ?? []).flatMap((ref) => topology.get(ref)?.resource.domains ?? [])
        : [toServe, ...topology.servedDomains()];
    await topology.readZonesOf([...domains, ...hostsNamedIn(topology)]);
  }
  return { topology, unchecked, problem };
}

function isBehindDns(handles: ConnectionHandle[], ref: string): boolean {
  const { connection, kind = "" } = parseRef(ref) ?? {};
  const role = handles.find(({ name }) => name === connection)?.provider.roles?.[kind];
  return PARTS_BEHIND_DNS.includes(role?.part ?? "");
}

function endpointOf({ url, socketPath }: Connection): NodeConnection["endpoint"] {
  const { hostname = "", port = "", protocol = "" } = URL.parse(url) ?? {};
  const host = hostname.replace(/^\[|\]$/g, "").toLowerCase();
  return { host, port: socketPath ? undefined : Number(port || DEFAULT_PORTS[protocol]) };
}

function toNodeConnection(scope: CallScope, handle: ConnectionHandle): NodeConnection {
  const { provider, surfaces = {} } = handle.connection;
  const forWrite = scope.priority !== "read";
  return {
    name: handle.name,
    provider: handle.provider,
    // A connection that is limited to one of a provider's API hosts is identified by that host.
    apiId: `${provider} ${Object.values(surfaces)[0] ?? handle.address}`,
    endpoint: endpointOf(handle.connection),
    runsOn: handle.connection.caddyfile,
    sharesProvider: scope.connections.some(
      (other) => other !== handle.connection && other.provider === provider,
    ),
    // A plan's optional reads rank above a diagnosis, but must leave enough of the rate limit to send the write.
    context: (priority = "inspection") => indirectReadContext(scope, handle, forWrite ? "read" : priority),
    permits: (operation) => scope.rules(handle).permits(operation),
    require: (operation) => scope.rules(handle).require(operation),
    dials: {
      // A write is judged on the state as it is now.
      get: (ref) => (forWrite ? undefined : handle.dials.get(ref)),
      keep: (ref, inspection, readAt) => handle.dials.keep(ref, inspection, readAt),
    },
  };
}
