import type { WriteOperation } from "../../provider-api/operation.ts";
import type { Prepared } from "../../provider-api/write.ts";
import type { OperationRules } from "../runtime/operation-rules.ts";
import type { CopiedSecret } from "../secrets/references.ts";
import type { StepRequest } from "./types.ts";

/** Collects every reason why one step is destructive. The gate makes a plan of any change that has one. */
export function dangersOf(
  operation: WriteOperation,
  request: Pick<StepRequest, "dangers" | "undoesOwn" | "takes">,
  prepared: Prepared,
  copies: CopiedSecret[],
  rules: OperationRules,
): string[] {
  // A step that takes an earlier output was compared with a placeholder, so it may still change something.
  if (prepared.unchanged && operation.effect === "write" && !request.takes?.length) return [];
  const { removal, rawDangers = [], losesData } = prepared;
  const isWaived = request.undoesOwn && !losesData;

  const dangers = [
    ...(request.dangers ?? []),
    ...(isWaived ? [] : [...(removal ? [removal] : []), ...rawDangers]),
    ...(prepared.dangers ?? []),
    ...copies
      .filter(({ value }) => !prepared.holds?.includes(value))
      .map(({ from }) => `Copies the secret ${from} to a resource that does not hold it yet.`),
    ...rules.configuredDangers(operation.id),
  ];
  const isAlwaysDestructive = !isWaived && (operation.effect === "destructive" || losesData);
  const isHarmless = prepared.unchanged && prepared.needsNoPlanIfUnchanged;
  return dangers.length === 0 && isAlwaysDestructive && !isHarmless
    ? [`${operation.id} is destructive.`]
    : dangers;
}
