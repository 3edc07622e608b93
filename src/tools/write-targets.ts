import type { ResourceKind } from "../catalog/resource.ts";
import { Problem } from "../core/problem.ts";
import type { Link } from "../engine/link.ts";
import type { Scope } from "../engine/scope.ts";
import { resolveTargets, type Target } from "../engine/targets.ts";

/** Resolves a write's targets, each once, and pairs each with what its kind offers for the job. */
export async function targetsFor<Means>(
  scope: Scope,
  texts: string[],
  job: string,
  meansOf: (kind: ResourceKind) => Means | undefined,
): Promise<(Target & { means: Means })[]> {
  const suits = (kind: ResourceKind) => meansOf(kind) !== undefined;
  const targets = await resolveTargets(scope, texts, { forWrite: true, job: { name: job, suits } });
  return [...new Map(targets.map((target) => [target.ref, target])).values()].flatMap((target) => {
    const means = meansOf(target.kind);
    return means === undefined ? [] : [{ ...target, means }];
  });
}

/** The one connection that can do a job which has no target to tell. `argument` is how the caller names one. */
export function onlyLink(candidates: Link[], job: string, argument: string): Link {
  const [link, other] = candidates;
  if (!link) throw new Problem("unsupported", `No such connection can ${job}.`);
  if (!other) return link;
  const names = candidates.map(({ name }) => name).join(", ");
  throw new Problem("ambiguous", `Several connections can ${job}. Pass "${argument}": one of ${names}.`);
}
