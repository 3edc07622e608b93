import type { JsonObject } from "../../../core/result.ts";
import { dynamicCall, writeCall } from "../../../provider-api/call.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import { formatNames } from "./side-effects.ts";
import type { SiteKey, WriteState } from "./stored.ts";

function describeUnchangedSites(others: SiteKey[]): string {
  return `The same block also serves ${formatNames(others.map(({ name }) => name))}, for which nothing changes.`;
}

/** People think of a Caddyfile block with two names as one site, so they are warned when only one name changes. */
export function sharedRouteWarnings(others: SiteKey[]): string[] {
  if (others.length === 0) return [];
  return [
    `${describeUnchangedSites(others)} An operation that takes "site" changes them together with "all_names": true.`,
  ];
}

/** Adds to the result the same call for each of the block's other names. */
export function withCallsForSharedSites<Receipt>(
  check: Check<Receipt>,
  operation: string,
  { args, state: { leftBehind = [] } }: Sent<JsonObject, WriteState>,
): Check<Receipt> {
  if (leftBehind.length === 0 || check.status === "pending" || check.status === "untouched") return check;
  const next = leftBehind.map(({ id, name, server }) =>
    writeCall(
      dynamicCall(operation, { ...args, ...("site" in args ? { site: id } : { domain: name, server }) }),
    ),
  );
  return {
    ...check,
    message: `${check.message} ${describeUnchangedSites(leftBehind)}`,
    next: [...(check.next ?? []), ...next],
  };
}
