import { counted } from "../../core/counted.ts";
import { sum } from "../../core/price.ts";
import { toTable, type Unchecked } from "../../core/result.ts";
import { isPublic, splitEndpoint } from "../addresses.ts";
import { isSilent } from "../diagnosis/site.ts";
import { hasOtherUse, resolveInZones } from "../dns.ts";
import type { Estate } from "../graph.ts";
import { Inquiry } from "../inquiry.ts";
import { type Node, playing } from "../node.ts";
import { dearestFirst, readBill, totalsOf } from "./bill.ts";
import { failureOf, type Report, upkeepOf } from "./report.ts";

const COLUMNS = ["ref", "name", "why", "net", "gross", "currency", "delete_with"];

export async function unused(estate: Estate): Promise<Report> {
  const inquiry = new Inquiry(estate);
  const unchecked: Unchecked[] = [];
  const examine = async (node: Node) => {
    try {
      const why = await whyUnused(inquiry, node, unchecked);
      return why ? [{ node, why }] : [];
    } catch (error) {
      unchecked.push(failureOf(node.ref, error));
      return [];
    }
  };
  const [bill, found] = await Promise.all([readBill(estate), Promise.all(estate.nodes.map(examine))]);

  const charges = new Map(bill.charges.map((charge) => [charge.node, charge]));
  const isUnpriced = (node: Node) =>
    bill.unpriced.some((each) => each.node === node) || bill.unread.includes(node.holder);
  const items = found.flat().map(({ node, why }) => {
    const parts = estate.linked(node).filter((other) => upkeepOf(other).goesWithOwner?.(other.resource));
    const saved = [node, ...parts].flatMap((each) => charges.get(each) ?? []);
    return { node, why, saved, ...sum(saved) };
  });
  const rows = items.sort(dearestFirst).map(({ node, why, saved, net, gross }) => ({
    ref: node.ref,
    name: node.resource.name,
    why,
    ...(!isUnpriced(node) && { net, gross, currency: saved[0]?.currency }),
    delete_with: upkeepOf(node).removal,
  }));
  const unpriced = items.some(({ node }) => isUnpriced(node)) ? " A price of null is not known." : "";
  return {
    message: `${counted(rows.length, "unused resource")}, with what deleting each would save a month.${unpriced}`,
    data: { saving: toTable(totalsOf(items.flatMap(({ saved }) => saved))), unused: toTable(rows, COLUMNS) },
    unchecked: [...bill.unchecked, ...unchecked],
  };
}

async function whyUnused(inquiry: Inquiry, node: Node, unchecked: Unchecked[]): Promise<string | undefined> {
  const idle = await upkeepOf(node).idle?.(node.resource, node.holder.context());
  if (idle) return idle;
  if (playing("route")(node)) return whyRouteLeadsNowhere(inquiry.estate, node);
  return playing("record")(node) ? whyRecordLeadsNowhere(inquiry, node, unchecked) : undefined;
}

function whyRouteLeadsNowhere(estate: Estate, { resource: { domains, wiring } }: Node): string | undefined {
  const isUnrecorded = (name: string) =>
    !name.startsWith("*") && resolveInZones(estate, name).state === "missing";
  if (domains.length > 0 && domains.every(isUnrecorded)) return "no record leads to it";
  const hosts = (wiring?.upstreams ?? []).map((upstream) => splitEndpoint(upstream).host);
  const isParked = hosts.length > 0 && hosts.every((host) => estate.parkedAt(host));
  return isParked ? "its backend's address is assigned to no server" : undefined;
}

async function whyRecordLeadsNowhere(inquiry: Inquiry, { ref, resource }: Node, unchecked: Unchecked[]) {
  const { estate } = inquiry;
  const { addresses, domains, wiring } = resource;
  if (wiring?.alias) {
    const isDangling =
      resolveInZones(estate, wiring.alias).state === "missing" && !estate.hasBranch(wiring.alias);
    return isDangling ? `an alias of ${wiring.alias}, which has no record` : undefined;
  }
  const parked = addresses.find((ip) => estate.parkedAt(ip));
  if (parked) return `${parked} is assigned to no server`;
  if (!estate.knowsMachines()) return undefined;

  // An address that no connection holds may well be hosted elsewhere, so only silence condemns it.
  const unheld = addresses.filter(
    (ip) => estate.at(ip, "server", "address", "load_balancer", "proxy").length === 0,
  );
  const domain = (domains[0] ?? "").replace(/^\*\./, "");
  if (unheld.length === 0 || hasOtherUse(estate, domain)) return undefined;
  for (const host of unheld) {
    const results = await Promise.all(
      [443, 80].map((port) => inquiry.visit({ domain, host, port, tls: port === 443 })),
    );
    if (results.every(isSilent))
      return `no connected server has ${host}, and nothing answers there on 80 or 443`;
    if (isPublic(host) && results.every(({ state }) => state === "forbidden")) {
      unchecked.push({ source: ref, message: "No connected server has its address, which was not probed." });
    }
  }
  return undefined;
}
