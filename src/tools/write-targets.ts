import { resolveTargets, type Target } from "../engine/resolve/targets.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import type { ResourceKind } from "../provider-api/resource.ts";

/** Resolves and deduplicates a write's targets, and pairs each with the member of its kind that does the job. */
export async function targetsFor<Means>(
  scope: CallScope,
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
