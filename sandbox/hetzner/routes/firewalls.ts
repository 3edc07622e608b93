import {
  deleteRoute,
  type Kind,
  readRoutes,
  rowOf,
  sets,
  uniqueName,
  updateRoute,
} from "../http/collection.ts";
import { historyRoutes } from "../http/history.ts";
import type { Input } from "../http/input.ts";
import { type Call, enqueue, post, type Route } from "../http/route.ts";
import { type Action, lockOf, type Work } from "../model/actions.ts";
import { isCidr } from "../model/addresses.ts";
import { addFirewall } from "../model/builders.ts";
import { ApiError, invalid, overQuota } from "../model/errors.ts";
import { binds } from "../model/labels.ts";
import type { Firewall, FirewallRule, Server, ServerBinding } from "../model/rows.ts";
import { firewallsOf, primaryIpOf, serverResource } from "../model/server.ts";
import { removeWhere } from "../model/table.ts";
import { isSameBinding, readBinding } from "./bindings.ts";

const MAX_RULES = 50;
const MAX_RANGES = 100;
const MAX_PER_SERVER = 5;

const firewalls: Kind<Firewall> = {
  path: "/firewalls",
  key: "firewall",
  rows: ({ project }) => project.firewalls,
  render: (call, firewall) => ({
    ...firewall,
    rules: firewall.rules.map((rule) => ({
      description: null,
      port: null,
      source_ips: [],
      destination_ips: [],
      ...rule,
    })),
    applied_to: firewall.applied_to.map((binding) => {
      if (binding.type === "server") return binding;
      const applied_to_resources = bound(call, [binding]).map(({ id }) => ({
        type: "server",
        server: { id },
      }));
      return { ...binding, applied_to_resources };
    }),
  }),
};

function bound({ project }: Call, bindings: ServerBinding[]): Server[] {
  return project.servers.filter((server) => bindings.some((binding) => binds(binding, server)));
}

function isPortRange(text: string): boolean {
  const [first = 0, last = first] = text.split("-").map(Number);
  return text === "any" || (/^\d+(-\d+)?$/.test(text) && first >= 1 && first <= last && last <= 65_535);
}

function readRule(input: Input): FirewallRule {
  const direction = input.oneOf("direction", ["in", "out"]);
  const protocol = input.oneOf("protocol", ["tcp", "udp", "icmp", "esp", "gre"]);
  const hasPorts = protocol === "tcp" || protocol === "udp";
  if (!hasPorts && input.has("port")) throw input.invalid("port", "is only for tcp and udp");
  const [used, unused] =
    direction === "in" ? ["source_ips", "destination_ips"] : ["destination_ips", "source_ips"];
  const ranges = input.strings(used);
  if (ranges.length === 0 || ranges.length > MAX_RANGES || !ranges.every(isCidr)) {
    throw input.invalid(used, `must be 1 to ${MAX_RANGES} networks in CIDR notation, without host bits`);
  }
  if (input.strings(unused, []).length > 0) throw input.invalid(unused, "does not fit the direction");
  return {
    direction,
    protocol,
    port: hasPorts ? input.matching("port", isPortRange, "must be a port or a range of ports") : null,
    [used]: ranges,
    description: input.string("description", "") || null,
  };
}

function readRules(inputs: Input[]): FirewallRule[] {
  if (inputs.length > MAX_RULES) throw invalid("rules", `must be at most ${MAX_RULES}`);
  return inputs.map(readRule);
}

function readResources(call: Call, inputs: Input[]): ServerBinding[] {
  const bindings = inputs.map(readBinding);
  if (bindings.some((binding) => binding.type === "server" && bound(call, [binding]).length === 0)) {
    throw new ApiError("firewall_resource_not_found", "the server was not found");
  }
  call.world.actions.assertUnlocked(bound(call, bindings).map(serverResource).map(lockOf));
  return bindings;
}

function assertApplicable(call: Call, existing: ServerBinding[], added: ServerBinding[]): void {
  for (const [index, binding] of added.entries()) {
    if ([...existing, ...added.slice(0, index)].some((other) => isSameBinding(other, binding))) {
      throw new ApiError("firewall_already_applied", "the firewall is already applied to this resource");
    }
    for (const server of binding.type === "server" ? bound(call, [binding]) : []) {
      if (firewallsOf(call, server).length >= MAX_PER_SERVER) throw overQuota("firewalls_per_server_limit");
      if (!primaryIpOf(call, server, "ipv4") && !primaryIpOf(call, server, "ipv6")) {
        throw new ApiError("private_net_only_server", "the server has no public interface");
      }
    }
  }
}

function work(firewall: Firewall, command: string, servers: Server[] = []): Work {
  return { command, resources: [{ id: firewall.id, type: "firewall" }, ...servers.map(serverResource)] };
}

/** One Action for each binding. A selector that matches nothing needs none. */
function rebind(call: Call, firewall: Firewall, command: string, bindings: ServerBinding[]): Action[] {
  return bindings.flatMap((binding) => {
    const done = () => {
      removeWhere(firewall.applied_to, (other) => isSameBinding(other, binding));
      if (command === "apply_firewall") firewall.applied_to.push(binding);
    };
    const servers = bound(call, [binding]);
    if (servers.length > 0) return [enqueue(call, { ...work(firewall, command, servers), done })];
    done();
    return [];
  });
}

/** Unlike all others, these routes answer with `actions` and no `action`. */
function actionsRoute(name: string, start: (call: Call, firewall: Firewall) => Action[]): Route {
  return post(`/firewalls/{id}/actions/${name}`, (call) => {
    const firewall = rowOf(firewalls, call);
    call.world.actions.assertUnlocked([lockOf({ id: firewall.id, type: "firewall" })]);
    return { actions: start(call, firewall) };
  });
}

export const firewallRoutes: Route[] = [
  ...readRoutes(firewalls),
  ...historyRoutes(firewalls),
  updateRoute(firewalls),
  deleteRoute(firewalls, {
    plan(_, firewall) {
      if (firewall.applied_to.length > 0)
        throw new ApiError("resource_in_use", "the firewall is still applied");
      return {};
    },
  }),
  post("/firewalls", (call) => {
    const { body, project } = call;
    const name = uniqueName(call, project.firewalls);
    const rules = readRules(body.objects("rules", []));
    const bindings = readResources(call, body.objects("apply_to", []));
    assertApplicable(call, [], bindings);
    const firewall = addFirewall(call, { name, rules, labels: body.labels() });
    const actions = [
      ...(rules.length > 0 ? [enqueue(call, work(firewall, "set_firewall_rules"))] : []),
      ...rebind(call, firewall, "apply_firewall", bindings),
    ];
    return { firewall: firewalls.render(call, firewall), actions };
  }),
  actionsRoute("set_rules", (call, firewall) => {
    const rules = readRules(call.body.objects("rules"));
    const set = enqueue(call, { ...work(firewall, "set_firewall_rules"), ...sets(firewall, { rules }) });
    const applied = bound(call, firewall.applied_to).map((server) =>
      enqueue(call, { ...work(firewall, "apply_firewall", [server]), after: set }),
    );
    return [set, ...applied];
  }),
  actionsRoute("apply_to_resources", (call, firewall) => {
    const bindings = readResources(call, call.body.objects("apply_to"));
    assertApplicable(call, firewall.applied_to, bindings);
    return rebind(call, firewall, "apply_firewall", bindings);
  }),
  actionsRoute("remove_from_resources", (call, firewall) => {
    const bindings = readResources(call, call.body.objects("remove_from"));
    const absent = bindings.find(
      (binding) => !firewall.applied_to.some((other) => isSameBinding(other, binding)),
    );
    if (!absent) return rebind(call, firewall, "remove_firewall", bindings);
    const covered = bound(call, [absent]).some((server) => firewallsOf(call, server).includes(firewall));
    throw absent.type === "server" && covered
      ? new ApiError("firewall_managed_by_label_selector", "a label selector applies the firewall")
      : new ApiError("firewall_resource_not_found", "the firewall is not applied to this resource");
  }),
];
