import type { Part } from "../catalog/estate.ts";
import { counted } from "../core/counted.ts";
import type { Estate } from "./graph.ts";
import { Inquiry } from "./inquiry.ts";
import { type Node, playing, someOf } from "./node.ts";

const NOUNS: [Part, string][] = [
  ["server", "server"],
  ["load_balancer", "load balancer"],
  ["application", "application"],
  ["database", "database"],
  ["route", "route"],
];

/** The applications whose settings name a database. Only reading each one's variables tells. */
export async function clientsOf(inquiry: Inquiry, database: Node): Promise<Node[]> {
  if (!playing("database")(database)) return [];
  const applications = inquiry.estate.nodes.filter(playing("application"));
  const used = await Promise.all(applications.map((application) => inquiry.databasesOf(application)));
  return applications.filter((_, index) => used[index]?.includes(database));
}

/** For each node, all that needs it, however indirectly. */
export function dependentsOf(estate: Estate, nodes: Node[]) {
  const inquiry = new Inquiry(estate);
  return Promise.all(
    nodes.map(async (node) => {
      const clients = await clientsOf(inquiry, node);
      const all = [...clients, ...[node, ...clients].flatMap((each) => estate.dependents(each))];
      return { node, dependents: [...new Set(all)] };
    }),
  );
}

export function describeDependents({ resource }: Node, dependents: Node[]): string | undefined {
  const namesOf = (part: Part) => dependents.filter(playing(part)).map((node) => node.resource.name);
  const domains = dependents
    .filter(playing("record", "route", "application"))
    .flatMap((node) => node.resource.domains);
  const groups = [
    ...NOUNS.map(([part, noun]) => ({ noun, names: namesOf(part) })),
    { noun: "domain", names: [...new Set(domains)] },
  ];
  const phrases = groups
    .filter(({ names }) => names.length > 0)
    .map(({ noun, names }) => `${counted(names.length, noun)} (${someOf(names.toSorted())})`);
  return phrases.length > 0 ? `These depend on ${resource.name}: ${phrases.join(", ")}.` : undefined;
}
