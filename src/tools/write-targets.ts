import type { ResourceKind } from "../catalog/resource.ts";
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
