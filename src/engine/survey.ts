import type { Resource, ResourceKind } from "../catalog/resource.ts";
import { type Problem, toProblem } from "../core/problem.ts";
import type { Unchecked } from "../core/result.ts";
import { incidentalContext } from "./incidental-reads.ts";
import type { Link } from "./link.ts";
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

/** Lists the sources in parallel. One that fails is reported, never taken for empty. */
export function survey(scope: Scope, sources: Source[], fresh: boolean): Promise<Survey> {
  return surveyWith(sources, ({ link, kind }) => scope.list(link, kind, fresh));
}

/** As `survey`, and each resource has those of `tags` that it carries among its labels. */
export function surveyTagged(scope: Scope, sources: Source[], tags: string[]): Promise<Survey> {
  return surveyWith(sources, async ({ link, kind }) => {
    let resources = await scope.list(link, kind, false);
    for (const tag of tags) {
      const ids = new Set(await kind.tagged?.(incidentalContext(scope, link), tag));
      resources = resources.map((each) =>
        ids.has(each.id) ? { ...each, labels: { ...each.labels, [tag]: "" } } : each,
      );
    }
    return resources;
  });
}

export async function surveyWith(
  sources: Source[],
  list: (source: Source) => Promise<Resource[]>,
): Promise<Survey> {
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
    const whole = alike.length === sources.filter((source) => source.link === link).length;
    const source = whole ? link.name : `${link.name}/${kind.kind}`;
    unchecked.set(source, { source, reason: problem.reason, message: problem.message });
  }
  return unchecked.size > 0 ? [...unchecked.values()] : undefined;
}

export function refOf({ link, resource }: Found): string {
  return link.ref(resource.kind, resource.id);
}
