import type { Problem } from "../core/problem.ts";
import { parseRef } from "../core/ref.ts";
import type { Unchecked } from "../core/result.ts";
import { hostsNamedIn } from "../estate/dns.ts";
import { Estate } from "../estate/graph.ts";
import type { Holder, Node } from "../estate/node.ts";
import { incidentalContext } from "./incidental-reads.ts";
import type { Link } from "./link.ts";
import { gapsIn } from "./partial-lists.ts";
import type { Scope } from "./scope.ts";
import { type Look, refOf, type Source, type Survey, sourcesOf, survey, uncheckedOf } from "./survey.ts";

/** No record depends on these, and they depend only on the records of names that they have or dial. */
const BEHIND_THE_RECORDS = ["route", "application", "database"];

export interface EstateOptions {
  connection?: string;
  /** Lists anew, whatever is cached. */
  fresh?: boolean;
  /** Also what is on no visitor's path, such as volumes. */
  everything?: boolean;
  /** A list that takes longer counts as failed, so that one slow provider does not hold up the rest. */
  patienceMs?: number;
  /** The refs whose neighbours are wanted. Where it can, the survey then leaves out the zones that cannot bear on them. */
  around?: string[];
  /** A domain that is to be served. Only its zone, and those of the domains that are served already, are read. */
  toServe?: string;
}

export interface Surveyed {
  estate: Estate;
  /** It grows if the estate reads further zones. */
  unchecked: Unchecked[];
  /** Set if no list at all could be read. */
  problem?: Problem;
}

/** Joins what the caller's connections hold. */
export async function surveyEstate(scope: Scope, options: EstateOptions = {}): Promise<Surveyed> {
  const links = await scope.linksFor(options.connection);
  if (options.fresh) for (const link of links) link.inventory.clear();
  const roleOf = ({ link, kind }: Source) => link.provider.roles?.[kind.kind];
  const sources = sourcesOf(links).filter(
    (source) => roleOf(source) || (options.everything && !source.kind.secondary),
  );
  const { around, toServe } = options;
  const isNarrow = toServe !== undefined || around?.every((ref) => isBehindTheRecords(links, ref));
  const byZone = sources.filter(({ kind }) => isNarrow && kind.byZone);

  const holders = new Map(links.map((link) => [link, holderOf(scope, link)]));
  const holder = (link: Link) => holders.get(link) ?? holderOf(scope, link);
  const partsOf = ({ found, failures }: Survey) => ({
    nodes: found.map((each): Node => {
      const { link, kind, resource } = each;
      return { ref: refOf(each), holder: holder(link), kind, role: roleOf(each), resource };
    }),
    gaps: failures.map((each) => ({
      holder: holder(each.link),
      part: roleOf(each)?.part,
      problem: each.problem,
    })),
  });

  const priority = scope.priority === "read" ? "survey" : scope.priority;
  const look: Look = { priority, limitMs: options.patienceMs, orLast: true };
  const listed = sources.filter((source) => !byZone.includes(source));
  const seen = await survey(scope, listed, look);
  const { nodes, gaps } = partsOf(seen);
  const unchecked = await gapsIn(scope, listed, seen.failures);
  const problem = seen.failures.length === listed.length ? seen.failures[0]?.problem : undefined;

  const recordsOf = async ({ holder: own, resource: { domains } }: Node) => {
    const ofZone = byZone.filter(({ link }) => holder(link) === own);
    const records = await survey(scope, ofZone, { ...look, domains });
    for (const entry of uncheckedOf(records.failures, sources) ?? []) {
      if (!unchecked.some(({ source }) => source === entry.source)) unchecked.push(entry);
    }
    return partsOf(records);
  };
  const estate = new Estate([...holders.values()], nodes, gaps, byZone.length > 0 ? recordsOf : undefined);
  if (byZone.length > 0) {
    const domains =
      toServe === undefined
        ? (around ?? []).flatMap((ref) => estate.get(ref)?.resource.domains ?? [])
        : [toServe, ...estate.servedDomains()];
    await estate.readZonesOf([...domains, ...hostsNamedIn(estate)]);
  }
  return { estate, unchecked, problem };
}

function isBehindTheRecords(links: Link[], ref: string): boolean {
  const { connection, kind = "" } = parseRef(ref) ?? {};
  const role = links.find(({ name }) => name === connection)?.provider.roles?.[kind];
  return BEHIND_THE_RECORDS.includes(role?.part ?? "");
}

function holderOf(scope: Scope, link: Link): Holder {
  const { provider, surfaces = {} } = link.connection;
  const forWrite = scope.priority !== "read";
  return {
    name: link.name,
    provider: link.provider,
    // Connections that reach only one of a provider's hosts still share that one with the others.
    upstream: `${provider} ${Object.values(surfaces)[0] ?? link.address}`,
    hasTwin: scope.connections.some((other) => other !== link.connection && other.provider === provider),
    // A plan is worth more than a sweep, but what it would like to know must leave room to send it.
    context: (priority = "examination") => incidentalContext(scope, link, forWrite ? "read" : priority),
    permits: (operation) => scope.rules(link).permits(operation),
    require: (operation) => scope.rules(link).require(operation),
    dials: {
      // A write is judged on the state as it is now.
      get: (ref) => (forWrite ? undefined : link.dials.get(ref)),
      keep: (ref, examination, readAt) => link.dials.keep(ref, examination, readAt),
    },
  };
}
