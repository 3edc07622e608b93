import { type Problem, UpstreamProblem } from "../core/problem.ts";
import type { Unchecked } from "../core/result.ts";
import { Estate } from "../estate/graph.ts";
import type { Holder } from "../estate/node.ts";
import { incidentalContext } from "./incidental-reads.ts";
import type { Link } from "./link.ts";
import { gapsIn } from "./partial-lists.ts";
import type { Scope } from "./scope.ts";
import { refOf, type Source, sourcesOf, surveyWith } from "./survey.ts";

export interface EstateOptions {
  connection?: string;
  /** Lists anew, whatever is cached. */
  fresh?: boolean;
  /** Also what is on no visitor's path, such as volumes. */
  everything?: boolean;
  /** A list that takes longer counts as failed, so that one slow provider does not hold up the rest. */
  patienceMs?: number;
}

export interface Surveyed {
  estate: Estate;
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
  const { found, failures } = await surveyWith(sources, ({ link, kind }) =>
    within(options.patienceMs, link, scope.list(link, kind, false)),
  );

  const holders = new Map(links.map((link) => [link, holderOf(scope, link)]));
  const holder = (link: Link) => holders.get(link) ?? holderOf(scope, link);
  const nodes = found.map((each) => {
    const { link, kind, resource } = each;
    return { ref: refOf(each), holder: holder(link), kind, role: roleOf(each), resource };
  });
  const gaps = failures.map((each) => ({
    holder: holder(each.link),
    part: roleOf(each)?.part,
    problem: each.problem,
  }));
  return {
    estate: new Estate([...holders.values()], nodes, gaps),
    unchecked: await gapsIn(scope, sources, failures),
    problem: failures.length === sources.length ? failures[0]?.problem : undefined,
  };
}

function holderOf(scope: Scope, link: Link): Holder {
  const { provider, surfaces = {} } = link.connection;
  return {
    name: link.name,
    provider: link.provider,
    // Connections that reach only one of a provider's hosts still share that one with the others.
    upstream: `${provider} ${Object.values(surfaces)[0] ?? link.address}`,
    hasTwin: scope.connections.some((other) => other !== link.connection && other.provider === provider),
    context: () => incidentalContext(scope, link),
    permits: (operation) => scope.rules(link).permits(operation),
    require: (operation) => scope.rules(link).require(operation),
  };
}

async function within<Value>(ms: number | undefined, link: Link, work: Promise<Value>): Promise<Value> {
  if (ms === undefined) return work;
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(
      () => reject(new UpstreamProblem("timeout", `"${link.name}" did not answer within ${ms / 1000} s.`)),
      ms,
    );
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}
