import * as z from "zod";
import { groupBy } from "../../core/collections.ts";
import { Problem } from "../../core/problem.ts";
import { loadTopology } from "../../engine/queries/load-topology.ts";
import type { CallScope } from "../../engine/runtime/call-scope.ts";
import type { StepRequest } from "../../engine/steps/types.ts";
import type { AccessGoal } from "../../provider-api/goal.ts";
import { roleAs } from "../../provider-api/role.ts";
import { toCidr } from "../../provider-kit/addresses.ts";
import { isEveryone } from "../../topology/addresses.ts";
import { listSome, type Node } from "../../topology/node.ts";
import { defineWorkflow } from "../operation.ts";
import { dangersOfRestricting } from "./dangers.ts";
import { chooseMachines, uncovered } from "./machines.ts";
import { findWaysIn, type WayIn } from "./ways-in.ts";

const MAX_NAMED = 10;
const addresses = z.array(z.string().min(1)).min(1).max(50);

export const restrictAccess = defineWorkflow({
  id: "stack.restrict_access",
  summary: "Restrict a port to given addresses on all machines, over IPv4 and IPv6, keeping Coolify's way in",
  keywords:
    "workflow lock down limit allow only allowlist whitelist firewall ssh database office vpn ip " +
    "everywhere servers harden close public internet world trusted block except fleet cidr source exposed " +
    "strangers accept narrow reachable home",
  method: "POST",
  path: "/firewalls/*/actions/set_rules",
  needs: [],
  args: z.strictObject({
    port: z.int().min(1).max(65535).describe("TCP; 22 for SSH"),
    allow: addresses.describe("Addresses or networks. They replace those that can reach it now"),
    servers: z.array(z.string().min(1)).min(1).optional().describe("By default all on which it is open"),
    coolify_addresses: addresses.optional().describe("Where Coolify connects from, if that is not known"),
  }),

  async buildIntent(scope, { port, allow, servers, coolify_addresses }) {
    const given = parseNetworks(allow);
    const { topology } = await loadTopology(scope, { fresh: true });
    const { open, closed, outside } = await chooseMachines(scope, topology, port, servers);
    const coolify = coolify_addresses && parseNetworks(coolify_addresses);
    const ways = await findWaysIn(scope, topology, port, open, coolify);
    const sourcesOf = (machine: Node) => [
      ...new Set([...given, ...ways.flatMap((way) => (way.machine === machine ? way.sources : []))]),
    ];
    const { steps, warnings, admitted } = await restrictionSteps(scope, port, open, sourcesOf);

    const covered = open.filter(({ ref }) => admitted[ref]);
    const bare = open.filter(({ ref }) => !admitted[ref]);
    const [refused] = servers || covered.length === 0 ? bare : [];
    if (refused) throw new Problem("unsupported", `Its provider has no firewall for ${refused.ref}.`);
    const goal: AccessGoal = {
      what: "access",
      port,
      allowed: [...new Set(covered.flatMap(sourcesOf))],
      machines: { ...Object.fromEntries(closed.map(({ ref }) => [ref, []])), ...admitted },
      uncovered: [...bare, ...outside].map((node) => uncovered(node, port)),
    };
    const dangers = await dangersOfRestricting(topology, port, covered, sourcesOf);
    return {
      title: `restrict port ${port} to ${listSome(given)} on ${namesOf(covered)}`,
      steps: steps.map((step) => ({ ...step, dangers, ...(step === steps.at(-1) && { ensures: goal }) })),
      warnings: [
        ...describeWaysIn(ways),
        ...warnings,
        ...(closed.length > 0
          ? [`The port is closed on ${namesOf(closed)}, and stays so. To open it there, use "servers".`]
          : []),
        ...goal.uncovered.map(({ source, message }) => `${source}: ${message}`),
      ],
    };
  },
});

function parseNetworks(texts: string[]): string[] {
  const networks = texts.map((text) => toCidr(text.trim()));
  const everyone = networks.find(isEveryone);
  if (everyone)
    throw new Problem("invalid_arguments", `${everyone} is everyone. Give only those who may connect.`);
  return [...new Set(networks)];
}

/** Each provider works out the writes for its own machines. */
async function restrictionSteps(
  scope: CallScope,
  port: number,
  machines: Node[],
  sourcesOf: (machine: Node) => string[],
) {
  const steps: StepRequest[] = [];
  const warnings: string[] = [];
  const admitted: AccessGoal["machines"] = {};
  for (const [name, own] of groupBy(machines, ({ connection }) => [connection.name])) {
    const handle = await scope.connect(name);
    const wanted = own.map((machine) => ({ machine: machine.resource, sources: sourcesOf(machine) }));
    const restriction = await roleAs(own[0]?.role, "server")?.restrict?.(scope.context(handle), port, wanted);
    steps.push(...(restriction?.calls ?? []).map((call) => ({ ...call, handle })));
    warnings.push(...(restriction?.warnings ?? []));
    for (const { ref, resource } of own) {
      const sources = restriction?.admitted[resource.id];
      if (sources) admitted[ref] = sources;
    }
  }
  return { steps, warnings, admitted };
}

function describeWaysIn(ways: WayIn[]): string[] {
  const byReason = groupBy(ways, ({ sources, why }) => [`${sources.join(", ")} is let in too, since ${why}`]);
  return [...byReason].map(([reason, some]) => `${reason} ${namesOf(some.map(({ machine }) => machine))}.`);
}

function namesOf(machines: Node[]): string {
  return listSome([...new Set(machines.map(({ resource }) => resource.name))], MAX_NAMED);
}
