import { counted } from "../../core/counted.ts";
import { toTable, type Unchecked } from "../../core/result.ts";
import type { PortRule } from "../../provider-api/role.ts";
import { isLocal } from "../../provider-kit/addresses.ts";
import { DAY_MS } from "../../provider-kit/backups.ts";
import {
  dangerousBackendOn,
  dangerousServiceOn,
  dangerousServicesIn,
} from "../../provider-kit/dangerous-ports.ts";
import { familyOf, isEveryone, isPublic, splitEndpoint } from "../addresses.ts";
import { openSite } from "../diagnosis/trace/site.ts";
import { type Filter, filterOf, sourcesFor } from "../firewalls.ts";
import type { Topology } from "../graph.ts";
import { hasRole, listSome, type Node } from "../node.ts";
import { ProbeSession } from "../probe-session.ts";
import { findPlainOrigins, findRevealedOrigins, isTunnelled } from "./cdn-exposure.ts";
import { listOpenPorts, PORT_COLUMNS } from "./open-ports.ts";
import { adminExposures, configuredExposures, containerExposures } from "./published-ports.ts";
import type { Report } from "./report.ts";
import { type Exposure, RISKS } from "./risks.ts";

const EXPIRING_MS = 21 * DAY_MS;

/** A certificate that a provider lists, or that a probe of `domain` was shown. */
interface Certificate {
  node: Node;
  domain?: string;
  expiresAt: number;
  /** How long before its end it is a finding. */
  noticeMs: number;
}

export async function exposure(topology: Topology): Promise<Report> {
  const probeSession = new ProbeSession(topology);
  const unchecked: Unchecked[] = [];
  const [filters, presented, plainOrigins] = await Promise.all([
    readFilters(probeSession, unchecked),
    presentedCertificates(probeSession, unchecked),
    findPlainOrigins(probeSession, unchecked),
  ]);
  const certificates = [...topology.nodes.flatMap(listedCertificate), ...presented];
  const found = [
    ...[...filters].flatMap(([machine, filter]) => openPorts(machine, filter)),
    ...topology.nodes.flatMap((node) => [
      ...publishedPorts(topology, node, filters),
      ...containerExposures(topology, node, filters),
      ...configuredExposures(topology, node, filters, unchecked),
      ...adminExposures(topology, node, filters),
      ...forwardedPorts(node),
      ...publishedApp(node),
      ...(topology.servesDomains(node) ? plainHttp(topology, node) : []),
    ]),
    ...certificates.flatMap(expiry),
    ...plainOrigins,
    ...findRevealedOrigins(topology, filters),
  ];
  const rows = RISKS.flatMap((risk) => found.filter((each) => each.risk === risk)).map(
    ({ node, ...rest }) => ({
      ...rest,
      ref: node.ref,
      name: node.resource.name,
    }),
  );
  return {
    message: `${counted(rows.length, "finding")}. ports has the TCP ports that the providers' firewalls let in, and those that containers publish. Host firewalls, such as ufw, are not checked.`,
    data: {
      findings: toTable(rows, ["risk", "ref", "name", "finding"]),
      ports: toTable(listOpenPorts(topology, filters), PORT_COLUMNS),
      certificates:
        certificates.length > 0
          ? toTable(
              certificates.toSorted((one, other) => one.expiresAt - other.expiresAt).map(certificateRow),
            )
          : undefined,
    },
    unchecked,
  };
}

/** The firewall rules of each machine for which they could be read. */
async function readFilters(probeSession: ProbeSession, unchecked: Unchecked[]): Promise<Map<Node, Filter>> {
  const { topology } = probeSession;
  const entries = topology.nodes.filter(hasRole("server")).map(async (machine): Promise<[Node, Filter][]> => {
    const { wiring, unknown, unchecked: skipped = [] } = await probeSession.inspect(machine);
    const why = wiring ? undefined : (unknown ?? skipped[0]);
    if (why) unchecked.push({ source: machine.ref, message: why });
    const unlisted = topology.isUnread(machine.connection, "firewall");
    return why || unlisted ? [] : [[machine, filterOf(topology, machine, wiring?.inbound)]];
  });
  return new Map((await Promise.all(entries)).flat());
}

function openPorts(node: Node, filter: Filter): Exposure[] {
  if (!node.resource.addresses.some(isPublic)) return [];
  if (!filter.node)
    return [{ risk: "high", node, finding: "It has no firewall: every port that listens is open." }];
  const open = filter.openings.filter(({ sources }) => sources.some(isEveryone));
  const services = [...new Set(open.flatMap(({ from, to }) => dangerousServicesIn(from, to)))];
  if (services.length === 0) return [];
  const risk = services.every((service) => service === "SSH") ? "medium" : "high";
  const where = filter.node === node ? "Its firewall" : `The firewall ${filter.node.resource.name}`;
  const isAll = ({ from, to }: PortRule) => from <= 1 && to === 65_535;
  const wide = open.filter(isAll).flatMap(({ sources }) => sources.filter(isEveryone));
  if (wide.length > 0 && wide.every((source) => familyOf(source) === 6)) {
    const others = openPorts(node, { ...filter, openings: open.filter((each) => !isAll(each)) });
    return [{ risk, node, finding: `${where} lets everyone reach every port over IPv6.` }, ...others];
  }
  return [{ risk, node, finding: `${where} lets everyone reach the port of ${listSome(services)}.` }];
}

function publishedPorts(topology: Topology, node: Node, filters: Map<Node, Filter>): Exposure[] {
  if (!hasRole("application", "database")(node)) return [];
  return node.resource.addresses.flatMap((address): Exposure[] => {
    const { host, port = 0 } = splitEndpoint(address);
    const what = hasRole("database")(node)
      ? "The database"
      : dangerousServiceOn(port, node.resource.name, node.resource.details.image);
    if (!what || isLocal(host)) return [];
    const [filter] = topology.machinesAt(host).map((machine) => filters.get(machine));
    const published = `${what} is published at ${address}`;
    if (!filter) return [{ risk: "medium", node, finding: `${published}, and no firewall is known for it.` }];
    return sourcesFor(filter, port) === "everyone"
      ? [{ risk: "high", node, finding: `${published}, open to everyone.` }]
      : [{ risk: "low", node, finding: `${published}. Only the firewall restricts access to it.` }];
  });
}

function forwardedPorts(node: Node): Exposure[] {
  const { addresses, wiring = {} } = node.resource;
  const forwards = addresses.some(isPublic) ? (wiring.forwards ?? []) : [];
  const backends = (wiring.upstreams ?? []).map(splitEndpoint);
  const services = [
    ...new Set([
      ...forwards.flatMap(({ toPort }) => dangerousServiceOn(toPort) ?? []),
      ...backends.flatMap(({ host, port = 0 }) => dangerousBackendOn(port, host) ?? []),
    ]),
  ];
  return services.length > 0
    ? [{ risk: "high", node, finding: `It forwards to the port of ${listSome(services)}.` }]
    : [];
}

function publishedApp(node: Node): Exposure[] {
  const { domains, wiring } = node.resource;
  if (!wiring?.published) return [];
  const open = `It is open to the internet${domains.length > 0 ? ` at ${listSome(domains)}` : ""}`;
  return wiring.published.login
    ? [{ risk: "low", node, finding: `${open}, behind its platform's login.` }]
    : [{ risk: "high", node, finding: `${open}, without its platform's login.` }];
}

/** Behind a tunnel, the CDN ends TLS and the tunnel encrypts the rest of the path. */
function plainHttp(topology: Topology, node: Node): Exposure[] {
  const plain = (node.resource.wiring?.plain ?? []).filter((domain) => !isTunnelled(topology, domain));
  return plain.length > 0
    ? [{ risk: "medium", node, finding: `It serves ${listSome(plain)} without TLS.` }]
    : [];
}

function listedCertificate(node: Node): Certificate[] {
  const expiresAt = Date.parse(node.resource.wiring?.expiresAt ?? "");
  return Number.isNaN(expiresAt) ? [] : [{ node, expiresAt, noticeMs: EXPIRING_MS }];
}

function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

function certificateRow({ node, domain, expiresAt }: Certificate) {
  return {
    ref: node.ref,
    domains: domain ?? listSome(node.resource.domains),
    expires: dayOf(expiresAt),
    days_left: Math.floor((expiresAt - Date.now()) / DAY_MS),
  };
}

function expiry({ node, domain, expiresAt, noticeMs }: Certificate): Exposure[] {
  const left = expiresAt - Date.now();
  if (left > noticeMs) return [];
  const subject = domain ? `The certificate of ${domain}` : "The certificate";
  return [
    {
      risk: left < 0 ? "high" : "medium",
      node,
      finding: `${subject} ${left < 0 ? "expired" : "expires"} on ${dayOf(expiresAt)}.`,
    },
  ];
}

/** Probes for the certificates that proxies issue automatically, since no provider lists them. */
async function presentedCertificates(
  probeSession: ProbeSession,
  unchecked: Unchecked[],
): Promise<Certificate[]> {
  const { topology } = probeSession;
  const serving = topology.nodes
    .filter(hasRole("route", "application"))
    .filter(
      (node) => !topology.needs(node, "certificate").some(({ resource }) => resource.wiring?.expiresAt),
    );
  const owners = new Map(
    serving.flatMap((node) => {
      const { domains, wiring } = node.resource;
      const secure = domains.filter((domain) => !/[*{]/.test(domain) && !wiring?.plain?.includes(domain));
      return secure.map((domain) => [domain, node] as const);
    }),
  );
  const found = [...owners].map(async ([domain, node]) => {
    const results = (await (await openSite(probeSession, domain, { tls: true })).probeResults).map(
      ({ result }) => result,
    );
    const [seen] = results.flatMap((result) => (result.state === "answered" && result.certificate) || []);
    if (!seen) {
      const why =
        results[0]?.state === "forbidden" ? results[0].detail : "no probe completed a TLS handshake";
      unchecked.push({ source: domain, message: `The certificate was not seen: ${why}.` });
      return [];
    }
    // A proxy renews with a third of the lifetime left, which for a short-lived certificate is only hours.
    const noticeMs = Math.min(EXPIRING_MS, (seen.expiresAt - seen.issuedAt) / 4);
    return Number.isNaN(seen.expiresAt)
      ? []
      : [{ node, domain, expiresAt: seen.expiresAt, noticeMs: Math.max(noticeMs, 0) }];
  });
  return (await Promise.all(found)).flat();
}
