import { isIP } from "node:net";
import type { Part } from "../catalog/estate.ts";
import { isLocal } from "../catalog/proxy/addresses.ts";
import { formatRef } from "../core/ref.ts";
import { AddressIndex, isPublic, splitEndpoint } from "./addresses.ts";
import { resolveInZones } from "./dns.ts";
import { type Gap, type Holder, type Node, playing } from "./node.ts";

/** Which end of a link between two resources depends on the other. */
const NEEDS: Partial<Record<Part, Part[]>> = {
  record: ["zone"],
  address: ["server", "load_balancer"],
  load_balancer: ["server", "certificate"],
  server: ["firewall"],
  route: ["proxy", "certificate"],
  application: ["proxy"],
  database: ["proxy"],
};

class Groups<Key> extends Map<Key, Node[]> {
  add(key: Key, node: Node): void {
    const group = this.of(key);
    if (group.at(-1) !== node) group.push(node);
    this.set(key, group);
  }

  of(key: Key): Node[] {
    return this.get(key) ?? [];
  }
}

/** Every connection's resources, joined by domain, address and link. */
export class Estate {
  /** A resource that two connections reach is here once. */
  readonly nodes: Node[] = [];
  private readonly byRef = new Map<string, Node>();
  private readonly byDomain = new Groups<string>();
  private readonly byEndpoint = new Groups<string>();
  private readonly byAddress = new AddressIndex<Node>();
  private readonly branches = new Set<string>();
  private edges: { needs: Groups<Node>; neededBy: Groups<Node> } | undefined;

  constructor(
    readonly holders: Holder[],
    found: Node[],
    readonly gaps: Gap[],
  ) {
    const seen = new Map<string, Node>();
    for (const node of found) {
      const identity = [node.holder.upstream, node.resource.kind, node.resource.id].join(" ");
      const first = seen.get(identity) ?? node;
      seen.set(identity, first);
      this.byRef.set(node.ref, first);
      if (first === node) this.add(node);
    }
  }

  get(ref: string): Node | undefined {
    return this.byRef.get(ref);
  }

  /** The resources that a node's own links name. */
  linked({ holder, resource }: Node): Node[] {
    return resource.links.flatMap(
      ({ kind, id }) => this.get(formatRef({ connection: holder.name, kind, id })) ?? [],
    );
  }

  withDomain(domain: string, ...parts: Part[]): Node[] {
    return this.byDomain.of(domain).filter(playing(...parts));
  }

  /** Whether some record has this name, or one below it. */
  hasBranch(name: string): boolean {
    return this.branches.has(name);
  }

  /** The routes and applications that answer for a domain, by name or else by wildcard. */
  serving(domain: string): Node[] {
    const named = this.withDomain(domain, "route", "application");
    return named.length > 0 ? named : this.withDomain(domain.replace(/^[^.]+/, "*"), "route", "application");
  }

  servedDomains(): string[] {
    return [
      ...new Set(
        this.nodes.filter(playing("route", "application")).flatMap(({ resource }) => resource.domains),
      ),
    ];
  }

  /** What holds an IP address, or the addresses that the zones give a name. */
  at(host: string, ...parts: Part[]): Node[] {
    const addresses = isIP(host) ? [host] : resolveInZones(this, host).addresses.map(({ ip }) => ip);
    const holders = addresses.flatMap((ip) => {
      const all = this.byAddress.at(ip);
      // Private networks reuse addresses, so two holders of one say nothing.
      return !isPublic(ip) && all.filter(playing("server")).length > 1 ? [] : all;
    });
    return [...new Set(holders)].filter(playing(...parts));
  }

  /** The machines behind an address, which may be one that can move between them. */
  machinesAt(host: string): Node[] {
    const assigned = this.at(host, "address").flatMap((address) => this.linked(address));
    return [...new Set([...this.at(host, "server"), ...assigned.filter(playing("server"))])];
  }

  /** The applications and databases that listen at `host:port`, or have that name in a container network. */
  listeningAt(endpoint: string): Node[] {
    const { host, port } = splitEndpoint(endpoint);
    return [...new Set([...(port ? this.publishedOn(host, port) : []), ...this.byEndpoint.of(host)])];
  }

  /** A route's backend as others would address it: `localhost` is the proxy's own machine. */
  backendOf({ resource }: Node, upstream: string): string {
    const { host, port } = splitEndpoint(upstream);
    const own = resource.wiring?.entrance?.host;
    const isKnown = this.listeningAt(upstream).length > 0 || this.machinesAt(host).length > 0;
    return !own || !isLocal(host) || isKnown ? upstream : `${own}:${port}`;
  }

  /** The applications and databases that publish a port, or any port, on a machine, whichever address names it. */
  publishedOn(host: string, port: number | "any" = "any"): Node[] {
    const hosts = [host, ...this.machinesAt(host).flatMap(({ resource }) => resource.addresses)];
    return [...new Set(hosts.flatMap((each) => this.byEndpoint.of(`${each} ${port}`)))];
  }

  needs(node: Node, ...parts: Part[]): Node[] {
    const all = [...new Set(this.joined().needs.of(node))];
    return parts.length > 0 ? all.filter(playing(...parts)) : all;
  }

  neededBy(node: Node, ...parts: Part[]): Node[] {
    const all = [...new Set(this.joined().neededBy.of(node))];
    return parts.length > 0 ? all.filter(playing(...parts)) : all;
  }

  /** All that needs a node, however indirectly. */
  dependents(node: Node): Node[] {
    const found = new Set([node]);
    for (const each of found) for (const dependent of this.neededBy(each)) found.add(dependent);
    found.delete(node);
    return [...found];
  }

  /** The lists that failed, and could have held one of these parts. */
  gapsIn(...parts: Part[]): Gap[] {
    return this.gaps.filter(({ part }) => part && parts.includes(part));
  }

  /** Whether a connection's list of this part failed. */
  isUnread(holder: Holder, part: Part): boolean {
    return this.gapsIn(part).some((gap) => gap.holder === holder);
  }

  /** Whether some connection lists machines, and all such lists were read. Only then does an unheld address tell anything. */
  knowsMachines(): boolean {
    const lists = this.holders.some(({ provider }) =>
      Object.values(provider.roles ?? {}).some(({ part }) => part === "server"),
    );
    return lists && this.gapsIn("server", "address", "load_balancer").length === 0;
  }

  /** The resource that keeps an address rented while no machine has it. */
  parkedAt(ip: string): Node | undefined {
    return this.at(ip, "address").find(({ resource }) => resource.links.length === 0);
  }

  private add(node: Node): void {
    this.nodes.push(node);
    const { domains, addresses, wiring } = node.resource;
    for (const domain of domains) this.byDomain.add(domain, node);
    if (playing("record")(node)) {
      const labels = domains[0]?.split(".") ?? [];
      for (const start of labels.keys()) this.branches.add(labels.slice(start).join("."));
    }
    if (playing("address", "load_balancer", "server", "proxy")(node)) {
      for (const address of addresses) this.byAddress.add(address, node);
    }
    if (playing("application", "database")(node)) {
      for (const { host, port } of addresses.map(splitEndpoint)) {
        for (const key of [port, "any"]) this.byEndpoint.add(`${host} ${key}`, node);
      }
      for (const name of wiring?.inside?.names ?? []) this.byEndpoint.add(name, node);
    }
  }

  private joined() {
    if (this.edges) return this.edges;
    const edges = { needs: new Groups<Node>(), neededBy: new Groups<Node>() };
    const join = (from: Node, to: Node) => {
      edges.needs.add(from, to);
      edges.neededBy.add(to, from);
    };
    const depends = (from: Node, to: Node) => from.role && playing(...(NEEDS[from.role.part] ?? []))(to);
    for (const node of this.nodes) {
      for (const other of this.linked(node)) {
        if (depends(node, other)) join(node, other);
        if (depends(other, node)) join(other, node);
      }
      for (const other of this.needsElsewhere(node)) if (other !== node) join(node, other);
    }
    this.edges = edges;
    return edges;
  }

  /** What a node depends on by domain or address, and so on any connection. */
  private needsElsewhere(node: Node): Node[] {
    const { role, resource } = node;
    const { domains, addresses, wiring = {} } = resource;
    const records = (name: string) => resolveInZones(this, name).records;
    const machines = (hosts: string[]) => hosts.flatMap((host) => this.machinesAt(host));
    switch (role?.part) {
      case "record":
        if (wiring.alias) return records(wiring.alias);
        return addresses.flatMap((ip) => {
          const holders = this.at(ip, "address", "load_balancer", "server");
          return holders.length > 0 ? holders : this.at(ip, "proxy");
        });
      case "load_balancer":
        return machines(
          wiring.forwards?.flatMap(({ targets }) => targets.flatMap(({ address }) => address ?? [])) ?? [],
        );
      case "proxy":
        return machines(addresses);
      case "route": {
        const backends = (wiring.upstreams ?? []).flatMap((dial) => {
          const upstream = this.backendOf(node, dial);
          const listening = this.listeningAt(upstream);
          return listening.length > 0 ? listening : this.machinesAt(splitEndpoint(upstream).host);
        });
        return [...domains.flatMap(records), ...backends, ...machines([wiring.entrance?.host ?? []].flat())];
      }
      case "application":
        return domains.flatMap(records);
      default:
        return [];
    }
  }
}
