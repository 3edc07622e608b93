import { isDeepStrictEqual as same } from "node:util";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Prepared } from "../../../provider-api/write.ts";
import { digest, objectsIn, valueAt } from "../../../provider-kit/caddy/json.ts";
import { requireEtag, type Snapshot } from "../api/admin-api.ts";
import { transitionOf } from "../config/merge.ts";
import type { Proposal } from "./config-write.ts";
import { lockoutDangers } from "./dangers.ts";
import { behaviourAt } from "./read-back.ts";
import { sharedRouteWarnings } from "./shared-routes.ts";
import { sideEffects } from "./side-effects.ts";
import type { WriteState } from "./stored.ts";

export function prepareWrite(context: Context, snapshot: Snapshot, proposal: Proposal): Prepared<WriteState> {
  const { title, after, diff, basis, changedSite, expected, interrupts } = proposal;
  const before = snapshot.config;
  const unchanged = same(before, after);
  if (!unchanged) requireEtag(context, snapshot);
  refuseRepeatedIds(before, after);

  const risks = lockoutDangers(before, after, context.connection);
  const { affected, dangers: sideEffectDangers } = sideEffects(
    before,
    after,
    changedSite,
    proposal.changesProtection,
  );
  const dangers = unchanged ? [] : [...(proposal.dangers ?? []), ...sideEffectDangers, ...risks];
  const leftBehind = unchanged ? [] : (proposal.leftBehind ?? []);
  return {
    title,
    target: changedSite && context.ref("site", changedSite.id),
    diff: unchanged ? [] : diff,
    basis,
    dangers,
    warnings: [...(proposal.warnings ?? []), ...sharedRouteWarnings(leftBehind)],
    affects: affected.map((id) => context.ref("site", id)),
    interrupts,
    unchanged,
    irreversible: valueAt(after, ["admin", "disabled"])
      ? "The write closes the admin API, which an undo needs."
      : undefined,
    state: {
      premise: digest([title, diff, basis, dangers, unchanged]),
      transition: transitionOf(before, after),
      mayLockOut: risks.length > 0,
      site: changedSite && {
        ...changedSite,
        before: behaviourAt(before, changedSite),
        after: behaviourAt(after, changedSite),
      },
      visit: expected,
      leftBehind,
    },
  };
}

/** Caddy 2.11 rejects a repeated @id, but 2.6 accepts it and lets the later object hide the earlier one. */
function refuseRepeatedIds(before: unknown, after: unknown): void {
  const repeatedIn = (config: unknown) => {
    const ids = objectsIn(config).flatMap(({ fields }) => ("@id" in fields ? [String(fields["@id"])] : []));
    return ids.sort().filter((id, index) => id === ids[index + 1]);
  };
  const known = repeatedIn(before);
  const id = repeatedIn(after).find((repeated) => !known.includes(repeated));
  if (id !== undefined)
    throw new Problem("invalid_arguments", `Two objects would have the @id "${id}". Rename one.`);
}
