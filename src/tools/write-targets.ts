import { resolveTargets, type Target } from "../engine/resolve/targets.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import type { ResourceKind } from "../provider-api/resource.ts";

/** Resolves and deduplicates a write's targets, and pairs each with the member of its kind that does the job. */
export async function targetsFor<Member>(
  scope: CallScope,
  texts: string[],
  job: string,
  memberOf: (kind: ResourceKind) => Member | undefined,
): Promise<(Target & { member: Member })[]> {
  const suits = (kind: ResourceKind) => memberOf(kind) !== undefined;
  const targets = await resolveTargets(scope, texts, { forWrite: true, job: { name: job, suits } });
  return [...new Map(targets.map((target) => [target.ref, target])).values()].flatMap((target) => {
    const member = memberOf(target.kind);
    return member === undefined ? [] : [{ ...target, member }];
  });
}
