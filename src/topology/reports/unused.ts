import { counted } from "../../core/counted.ts";
import { sum } from "../../core/price.ts";
import { toTable, type Unchecked } from "../../core/result.ts";
import { isPublic, splitEndpoint } from "../addresses.ts";
import { readContainerFaults } from "../containers/faults.ts";
import { readWiringAround } from "../containers/needs.ts";
import { isSilent } from "../diagnosis/trace/visit.ts";
import { isUnroutedRecord } from "../diagnosis/unserved-records.ts";
import { hasOtherUse, resolveInZones } from "../dns.ts";
import type { Topology } from "../graph.ts";
import { hasRole, type Node } from "../node.ts";
import { ProbeSession } from "../probe-session.ts";
import { mostExpensiveFirst, readBill, totalsOf } from "./bill.ts";
import { separateOutages } from "./outages.ts";
import { removalOf } from "./removal.ts";
import { failureOf, type Report, reportHooksOf } from "./report.ts";

const COLUMNS = ["ref", "name", "why", "net", "gross", "currency", "delete_with", "fix"];

export async function unused(topology: Topology, loadAll: () => Promise<Topology>): Promise<Report> {
  const probeSession = new ProbeSession(topology);
  const unchecked: Unchecked[] = [];
  await readWiringAround(topology, topology.nodes.filter(hasRole("route")));
  const inspect = async (node: Node) => {
    try {
      const why = await whyUnused(probeSession, node, unchecked);
      return why ? [{ node, why }] : [];
    } catch (error) {
      unchecked.push(failureOf(node.ref, error));
      return [];
    }
  };
  const [bill, found] = await Promise.all([readBill(topology), Promise.all(topology.nodes.map(inspect))]);
  const { waste, outages, unchecked: undecided } = await separateOutages(found.flat(), loadAll);

  const charges = new Map(bill.charges.map((charge) => [charge.node, charge]));
  const isUnpriced = (node: Node) =>
    bill.unpriced.some((each) => each.node === node) || bill.unread.includes(node.connection);
  const items = waste.map(({ node, why }) => {
    const parts = topology
      .linked(node)
      .filter((other) => reportHooksOf(other).deletedWithOwner?.(other.resource));
    const saved = [node, ...parts].flatMap((each) => charges.get(each) ?? []);
    return { node, why, saved, ...sum(saved) };
  });
  const rows = items.sort(mostExpensiveFirst).map(({ node, why, saved, net, gross }) => ({
    ref: node.ref,
    name: node.resource.name,
    why,
    ...(!isUnpriced(node) && { net, gross, currency: saved[0]?.currency }),
    delete_with: reportHooksOf(node).removal,
    fix: removalOf(node),
  }));
  const unpriced = items.some(({ node }) => isUnpriced(node)) ? " A price of null is not known." : "";
  const down = outages.map(({ node, why }) => ({ ref: node.ref, name: node.resource.name, why }));
  const needed =
    down.length > 0
      ? ` ${counted(down.length, "outage")}: something needs what is listed there, so do not delete it.`
      : "";
  return {
    message: `${counted(rows.length, "unused resource")}, with what deleting each would save a month.${unpriced}${needed}`,
    data: {
      saving: toTable(totalsOf(items.flatMap(({ saved }) => saved))),
      partial: bill.isPartial || undecided.length > 0 || undefined,
      unused: toTable(rows, COLUMNS),
      outages: down.length > 0 ? toTable(down) : undefined,
    },
    unchecked: [...bill.unchecked, ...unchecked, ...undecided],
    next: down.length > 0 ? [{ tool: "diagnose", args: {} }] : undefined,
  };
}

async function whyUnused(
  probeSession: ProbeSession,
  node: Node,
  unchecked: Unchecked[],
): Promise<string | undefined> {
  const idle = await reportHooksOf(node).idle?.(node.resource, node.connection.context());
  if (idle) return idle;
  if (hasRole("container")(node)) return whyContainerIsIdle(probeSession, node);
  if (hasRole("route")(node)) return whyRouteLeadsNowhere(probeSession.topology, node);
  return hasRole("record")(node) ? whyRecordLeadsNowhere(probeSession, node, unchecked) : undefined;
}

/** A container of a platform, or of a compose project that runs, is not the operator's to remove. */
async function whyContainerIsIdle(probeSession: ProbeSession, container: Node): Promise<string | undefined> {
  const { topology } = probeSession;
  const { containers } = topology;
  if (containers.isRunning(container) || container.resource.status === "paused") return undefined;
  if (containers.wiringOf(container).isReplaced) return "a newer container has replaced it";
  // A crashed container whose labels ask for a domain is an outage.
  if (container.resource.domains.length > 0 && topology.servesDomains(container)) return undefined;
  const siblings = topology.needs(container, "container_group").flatMap((group) => topology.neededBy(group));
  if (topology.neededBy(container).length > 0 || siblings.some((each) => containers.isRunning(each)))
    return undefined;
  const [fault] = (await readContainerFaults(probeSession, container, "spare")).faults;
  return `it does not run, and no known route leads to it${fault ? `. ${fault.evidence}` : ""}`;
}

function whyRouteLeadsNowhere(
  topology: Topology,
  { resource: { domains, wiring } }: Node,
): string | undefined {
  const isUnrecorded = (name: string) =>
    !name.startsWith("*") && resolveInZones(topology, name).state === "missing";
  if (domains.length > 0 && domains.every(isUnrecorded)) return "no record leads to it";
  const hosts = (wiring?.upstreams ?? []).map((upstream) => splitEndpoint(upstream).host);
  const isParked = hosts.length > 0 && hosts.every((host) => topology.parkedAt(host));
  return isParked ? "its backend's address is assigned to no server" : undefined;
}

async function whyRecordLeadsNowhere(probeSession: ProbeSession, record: Node, unchecked: Unchecked[]) {
  const { topology } = probeSession;
  const { ref, resource } = record;
  if (await isUnroutedRecord(probeSession, record))
    return "it leads to a proxy that has no route for its name";
  const { addresses, domains, wiring } = resource;
  if (wiring?.alias) {
    const isDangling =
      resolveInZones(topology, wiring.alias).state === "missing" && !topology.hasBranch(wiring.alias);
    return isDangling ? `an alias of ${wiring.alias}, which has no record` : undefined;
  }
  const parked = addresses.find((ip) => topology.parkedAt(ip));
  if (parked) return `${parked} is assigned to no server`;
  // A proxied record's origin may admit only the CDN, or be a placeholder for a redirect that the CDN makes.
  if (!topology.knowsMachines() || wiring?.proxied) return undefined;

  // An address that no connection has may be hosted elsewhere, so the record is unused only if nothing answers.
  const unowned = addresses.filter(
    (ip) => topology.at(ip, "server", "address", "load_balancer", "proxy").length === 0,
  );
  const domain = (domains[0] ?? "").replace(/^\*\./, "");
  if (unowned.length === 0 || hasOtherUse(topology, domain)) return undefined;
  for (const host of unowned) {
    const results = await Promise.all(
      [443, 80].map((port) => probeSession.probe({ domain, host, port, tls: port === 443 })),
    );
    if (results.every(isSilent))
      return `no connected server has ${host}, and nothing answers there on 80 or 443`;
    if (isPublic(host) && results.every(({ state }) => state === "forbidden")) {
      unchecked.push({ source: ref, message: "No connected server has its address, which was not probed." });
    }
  }
  return undefined;
}
