import { groupBy, listSome } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { MachineAccess, PortRestriction } from "../../../provider-api/port-restriction.ts";
import { toCidr } from "../../../provider-kit/addresses.ts";
import { looseCallTo } from "../../../provider-kit/loose-call.ts";
import { listRows } from "../api/resource-type.ts";
import { EVERYONE, MAX_RULES, normalizeRule } from "./firewall-rules.ts";
import { type Firewall, firewalls, portsOf, type Rule, serversBehind } from "./network-rows.ts";
import { type Server, servers } from "./server-row.ts";

const MAX_FIREWALLS_PER_SERVER = 5;

/** What a server without a firewall lets in, as far as rules can name it. */
const ALL_TRAFFIC: Rule[] = ["tcp", "udp", "icmp", "esp", "gre"].map((protocol) => ({
  direction: "in",
  protocol,
  port: protocol === "tcp" || protocol === "udp" ? "1-65535" : undefined,
  source_ips: EVERYONE,
}));

/** A firewall that a server gets in addition. */
interface Addition {
  server: Server;
  name: string;
  rules: Rule[];
}

/**
 * Firewalls add up, so the port is taken out of every rule that lets it in. A firewall that only these machines are
 * behind gets the new sources. A shared one loses the port, and each side gets a firewall of its own for it first.
 */
export async function restrictPort(
  context: Context,
  port: number,
  wanted: MachineAccess[],
): Promise<PortRestriction> {
  const [walls, all] = await Promise.all([listRows(context, firewalls), listRows(context, servers)]);
  const rows = walls.map(({ row }) => row);
  // Firewalls only filter the public interface.
  const exposed = all.map(({ row }) => row).filter(({ public_net: net }) => net.ipv4 || net.ipv6);
  const sourcesOf = ({ id }: Server) =>
    wanted.find(({ machine }) => machine.id === String(id))?.sources ?? [];
  const targets = exposed.filter((server) => sourcesOf(server).length > 0);
  const behind = (row: Firewall) => exposed.filter(({ id }) => serversBehind(row).includes(Number(id)));
  const countOf = ({ id }: Server) => rows.filter((row) => serversBehind(row).includes(Number(id))).length;

  const edits: Call[] = [];
  const additions: Addition[] = [];
  const warnings: string[] = [];
  const granted = new Set<Server>();
  for (const row of rows) {
    const own = behind(row).filter((server) => targets.includes(server));
    const present = row.rules.filter((rule) => admits(rule, port));
    if (own.length === 0 || present.length === 0) continue;
    const sources = [...new Set(own.flatMap(sourcesOf))];
    const others = behind(row).filter((server) => !own.includes(server));
    const isRight = sourcesIn(present).join() === sources.toSorted().join();
    if (isRight || others.length === 0) {
      edits.push(setRules(row, isRight ? row.rules : [...without(row.rules, port), only(port, sources)]));
      for (const server of own) granted.add(server);
      continue;
    }
    const kept = present.map((rule) => ({ ...rule, port: String(port) }));
    additions.push(...others.map((server) => ({ server, name: `${row.name}-port-${port}`, rules: kept })));
    edits.push(setRules(row, without(row.rules, port)));
    warnings.push(describeSharing(row, others, port));
  }

  for (const server of targets.filter((each) => !granted.has(each))) {
    const rest = countOf(server) === 0 ? without(ALL_TRAFFIC, port) : [];
    const name = `port-${port}-restricted${rest.length > 0 ? "-others-open" : ""}`;
    additions.push({ server, name, rules: [...rest, only(port, sourcesOf(server))] });
    if (rest.length > 0)
      warnings.push(`${server.name} has no firewall. Its new one keeps every other port open, as it is now.`);
  }
  for (const [server, added] of groupBy(additions, ({ server }) => [server]))
    requireRoom(server, countOf(server) + added.length);
  return {
    calls: [...createCalls(additions, rows), ...edits],
    warnings,
    admitted: Object.fromEntries(targets.map((server) => [server.id, sourcesOf(server)])),
  };
}

function admits(rule: Rule, port: number): boolean {
  const { from, to } = portsOf(rule);
  return rule.direction === "in" && rule.protocol === "tcp" && from <= port && port <= to;
}

function sourcesIn(rules: Rule[]): string[] {
  return [...new Set(rules.flatMap((rule) => rule.source_ips ?? []).map(toCidr))].sort();
}

function only(port: number, sources: string[]): Rule {
  return { direction: "in", protocol: "tcp", port: String(port), source_ips: sources };
}

/** The rules without the port. A range that contains it is split around it. */
function without(rules: Rule[], port: number): Rule[] {
  return rules.flatMap((rule) => {
    if (!admits(rule, port)) return rule;
    const { from, to } = portsOf(rule);
    const part = (first: number, last: number) =>
      first > last ? [] : [{ ...rule, port: first === last ? String(first) : `${first}-${last}` }];
    return [...part(from, port - 1), ...part(port + 1, to)];
  });
}

function setRules({ id, name }: Firewall, rules: Rule[]): Call {
  if (rules.length > MAX_RULES) {
    throw new Problem(
      "conflict",
      `The firewall ${name} would need ${rules.length} rules, and can have ${MAX_RULES}. Remove or merge some first.`,
    );
  }
  return looseCallTo("hetzner.set_firewall_rules", { id: String(id), rules: rules.map(normalizeRule) });
}

function requireRoom({ name }: Server, count: number): void {
  if (count <= MAX_FIREWALLS_PER_SERVER) return;
  throw new Problem(
    "conflict",
    `${name} would need ${count} firewalls, and can have ${MAX_FIREWALLS_PER_SERVER}. Merge two of them first, or restrict the port on all machines that share them.`,
  );
}

/** Servers that get the same rules share one new firewall. */
function createCalls(additions: Addition[], existing: Firewall[]): Call[] {
  const taken = new Set(existing.map(({ name }) => name));
  const groups = groupBy(additions, ({ name, rules }) => [JSON.stringify([name, rules])]);
  return [...groups.values()].map((group) => {
    const { name: base = "", rules = [] } = group[0] ?? {};
    let name = base;
    for (let number = 2; taken.has(name); number++) name = `${base}-${number}`;
    taken.add(name);
    const apply_to = group.map(({ server }) => String(server.id));
    return looseCallTo("hetzner.create_firewall", { name, rules: rules.map(normalizeRule), apply_to });
  });
}

function describeSharing({ name, applied_to }: Firewall, others: Server[], port: number): string {
  const names = listSome(others.map((server) => server.name ?? String(server.id)));
  const later = applied_to.some(({ label_selector }) => label_selector)
    ? "gets its labels"
    : "is put behind it";
  return (
    `The firewall ${name} is shared with ${names}, where port ${port} stays as it is, through a new firewall. ` +
    `${name} itself no longer lets the port in, so it is closed on a server that ${later} later.`
  );
}
