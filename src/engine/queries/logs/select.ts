import { listSome } from "../../../core/collections.ts";
import { Problem, toProblem } from "../../../core/problem.ts";
import type { Unchecked } from "../../../core/result.ts";
import { parseSelector, type Selectable, tagsIn, valuesIn } from "../../../provider-kit/label-selector.ts";
import type { Topology } from "../../../topology/graph.ts";
import { machineOf, machinesIn } from "../../../topology/machines.ts";
import { named } from "../../../topology/match.ts";
import { hasRole, type Node } from "../../../topology/node.ts";

const KEYS = ["project", "environment", "server", "kind", "connection", "name", "tag"];

export interface Selection {
  nodes: Node[];
  unchecked: Unchecked[];
}

/** The applications, databases and containers that `*`, a selector or a list of names stands for. */
export async function select(topology: Topology, selector: string): Promise<Selection> {
  const candidates = topology.nodes
    .filter(hasRole("application", "database", "container"))
    .filter(({ kind }) => kind.logs);
  if (selector === "*") return { nodes: candidates, unchecked: [] };
  const listed = selector
    .split(",")
    .map((name) => topology.nodes.filter(({ kind, resource }) => kind.logs && named(name.trim())(resource)));
  if (listed.every((some) => some.length > 0)) return { nodes: listed.flat(), unchecked: [] };

  const holds = parseSelector(selector);
  const { labelsOf, unchecked } = await readLabels(topology, candidates, selector);
  // A container is also all that its application is, so that `kind!=database` leaves out a database's container.
  const ownersOf = (node: Node) =>
    [topology.containers.ownerOf(node) ?? []].flat().filter(({ kind }) => kind.logs);
  const nodes = candidates.filter((node) => holds(combine([node, ...ownersOf(node)].map(labelsOf))));
  if (nodes.length > 0 || unchecked.length > 0) return { nodes, unchecked };
  const unknown = selector.split(",").filter((_, index) => listed[index]?.length === 0);
  if (unknown.length < listed.length)
    throw new Problem(
      "not_found",
      `Nothing with a log has the name ${listSome(unknown.map((name) => `"${name.trim()}"`))}. Leave it out, or look it up with find.`,
    );
  throw nothingMatches(selector, candidates.filter((node) => ownersOf(node).length === 0).map(labelsOf));
}

/** Reads the tags and projects that the lists omit, if the selector asks about them. */
async function readLabels(topology: Topology, candidates: Node[], selector: string) {
  const unchecked: Unchecked[] = [];
  const extra = new Map<string, Selectable[]>();
  const add = (ref: string, labels: Selectable) => extra.set(ref, [...(extra.get(ref) ?? []), labels]);
  const tags = [...tagsIn(selector), ...(valuesIn(selector, "tag") ?? [])];
  const asksForGroups = valuesIn(selector, "project") ?? valuesIn(selector, "environment");

  const reads = topology.connections.map(async (connection) => {
    const context = connection.context("topology");
    const kinds = new Set(
      candidates.filter((node) => node.connection === connection).map(({ kind }) => kind),
    );
    try {
      const memberships =
        asksForGroups && kinds.size > 0 ? await connection.provider.memberships?.(context) : [];
      for (const { ref, groups } of memberships ?? []) add(ref, groups);
      for (const kind of kinds) {
        for (const tag of tags)
          for (const id of (await kind.tagged?.(context, tag)) ?? [])
            add(context.ref(kind.kind, id), { [tag]: "", tag });
      }
    } catch (error) {
      const { reason, message } = toProblem(error);
      unchecked.push({
        source: connection.name,
        reason,
        message: `Its projects or tags are unknown. ${message}`,
      });
    }
  });
  await Promise.all(reads);

  const machines = valuesIn(selector, "server") ? machinesIn(topology) : [];
  const labelsOf = (node: Node) => {
    const { nodes = [], appliances = [] } = machineOf(topology, machines, node) ?? {};
    const server = [...nodes.map(({ resource }) => resource.name), ...appliances.map(({ name }) => name)];
    return combine([...listedLabels(node), { server }, ...(extra.get(node.ref) ?? [])]);
  };
  return { labelsOf, unchecked };
}

function listedLabels({ connection, resource, role }: Node): Selectable[] {
  const { kind, name, labels = {}, links } = resource;
  return [
    labels,
    { name, connection: connection.name, kind: [kind, role?.part ?? kind] },
    { tag: Object.keys(labels).filter((key) => labels[key] === "") },
    ...links.map((link) => ({ [link.relation]: link.name ?? link.id })),
  ];
}

function combine(all: Selectable[]): Record<string, string[]> {
  const values = new Map<string, string[]>();
  for (const [key, value] of all.flatMap((labels) => Object.entries(labels)))
    values.set(key, [values.get(key) ?? [], value].flat());
  return Object.fromEntries([...values].filter(([, some]) => some.length > 0));
}

function nothingMatches(selector: string, labels: Selectable[]): Problem {
  const choices = KEYS.filter((key) => valuesIn(selector, key)).map((key) => {
    const values = [...new Set(labels.flatMap((each) => each[key] ?? []))].sort();
    return `Values of ${key}: ${listSome(values, 15) || "none"}.`;
  });
  const advice = choices.join(" ") || `A selector takes labels, and the keys ${KEYS.join(", ")}.`;
  return new Problem("not_found", `Nothing with a log matches "${selector}". ${advice}`);
}
