import type { Resource, ResourceKind } from "../catalog/resource.ts";
import { type Problem, toProblem } from "../core/problem.ts";
import type { Unchecked } from "../core/result.ts";
import { incidentalContext } from "./incidental-reads.ts";
import type { Link, ListOptions } from "./link.ts";
import type { Scope } from "./scope.ts";

/** One kind of resource on one connection. */
export interface Source {
  link: Link;
  kind: ResourceKind;
}

export interface Found extends Source {
  resource: Resource;
}

export interface Failure extends Source {
  problem: Problem;
}

export interface Survey {
  found: Found[];
  failures: Failure[];
}

export function sourcesOf(links: Link[]): Source[] {
  return links.flatMap((link) => link.provider.kinds.map((kind) => ({ link, kind })));
}

export interface Look extends ListOptions {
  fresh?: boolean;
  /** Waits for a connection that is silent. By default only where there is no other to answer with. */
  waits?: boolean;
  /** A list that takes longer counts as failed, even if its connection is alive. */
  limitMs?: number;
}

/** Lists the sources in parallel. One that fails or stays silent is reported, never taken for empty. */
export function survey(scope: Scope, sources: Source[], look: Look = {}): Promise<Survey> {
  return surveyWith(sources, listerFor(scope, sources, look));
}

function listerFor(scope: Scope, sources: Source[], { fresh = false, waits, limitMs, ...options }: Look) {
  const isAlone = limitMs === undefined && sources.every(({ link }) => link === sources[0]?.link);
  return ({ link, kind }: Source) => {
    const list = scope.list(link, kind, fresh, options);
    return (waits ?? isAlone) ? list : link.patience.wait(kind.kind, list, limitMs);
  };
}

/** As `survey`, and each resource has those of `tags` that it carries among its labels. */
export function surveyTagged(scope: Scope, sources: Source[], tags: string[]): Promise<Survey> {
  const list = listerFor(scope, sources, {});
  return surveyWith(sources, async ({ link, kind }) => {
    let resources = await list({ link, kind });
    for (const tag of tags) {
      const ids = new Set(await kind.tagged?.(incidentalContext(scope, link), tag));
      resources = resources.map((each) =>
        ids.has(each.id) ? { ...each, labels: { ...each.labels, [tag]: "" } } : each,
      );
    }
    return resources;
  });
}

async function surveyWith(sources: Source[], list: (source: Source) => Promise<Resource[]>): Promise<Survey> {
  const lists = await Promise.all(
    sources.map(async (source): Promise<Survey> => {
      try {
        const resources = await list(source);
        return { found: resources.map((resource) => ({ ...source, resource })), failures: [] };
      } catch (error) {
        return { found: [], failures: [{ ...source, problem: toProblem(error) }] };
      }
    }),
  );
  return { found: lists.flatMap((list) => list.found), failures: lists.flatMap((list) => list.failures) };
}

/** A connection whose kinds all failed alike is named once. */
export function uncheckedOf(failures: Failure[], sources: Source[]): Unchecked[] | undefined {
  const unchecked = new Map<string, Unchecked>();
  for (const { link, kind, problem } of failures) {
    const alike = failures.filter((other) => other.link === link && other.problem.reason === problem.reason);
    const whole = sources.every(
      (source) => source.link !== link || alike.some((other) => other.kind === source.kind),
    );
    const source = whole ? link.name : `${link.name}/${kind.kind}`;
    unchecked.set(source, { source, reason: problem.reason, message: problem.message });
  }
  return unchecked.size > 0 ? [...unchecked.values()] : undefined;
}

export function refOf({ link, resource }: Found): string {
  return link.ref(resource.kind, resource.id);
}
