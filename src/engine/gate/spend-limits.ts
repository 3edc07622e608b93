import Big from "big.js";
import { decimal, isBilled, spendOf } from "../../core/price.ts";
import type { Change, StepRecord } from "../../store/change.ts";
import type { Journal } from "../../store/journal.ts";
import { accountOf, type Charge } from "../../store/spending.ts";
import { hasLiveRunner, markAbandoned } from "../journal/lease.ts";
import type { CallScope } from "../runtime/call-scope.ts";

/** Says why a change's cost needs approval, or returns nothing if the spend limits cover it. */
export async function whyOverLimit(scope: CallScope, change: Change): Promise<string | undefined> {
  const prices = change.steps.map(({ price }) => price).filter(isBilled);
  if (prices.length === 0) return undefined;
  if (prices.some(({ unknown }) => unknown?.length)) return "It has a cost, and the price is not known.";

  const journal = await scope.engine.journal();
  for (const { account, owner, limit, amount } of chargesOf(scope, change)) {
    await endAbandoned(journal, account);
    const spent = await journal.spend((spending) => spending.spent(account));
    if (spent.plus(amount).lte(limit)) continue;
    const used = spent.gt(0) ? `, of which ${decimal(spent)} is used` : "";
    return `It costs ${decimal(amount)} gross for a month, beyond the spendLimit of ${owner} (${limit}${used}).`;
  }
  return undefined;
}

/** The change's cost against each spend limit: the key's and each connection's. `owner` names the limit in messages. */
export function chargesOf(
  { caller, connections }: CallScope,
  { steps }: Change,
): (Charge & { owner: string })[] {
  const costOf = (some: StepRecord[]) =>
    some.reduce((total, { price }) => (isBilled(price) ? total.plus(spendOf(price)) : total), Big(0));
  const limit = caller.permissions?.spendLimit;
  return [
    ...(limit === undefined ? [] : [{ account: caller.id, owner: "this key", limit, amount: costOf(steps) }]),
    ...connections.map(({ name, spendLimit }) => ({
      account: accountOf(name),
      owner: `"${name}"`,
      limit: spendLimit,
      amount: costOf(steps.filter(({ connection }) => connection === name)),
    })),
  ].filter(({ amount }) => amount.gt(0));
}

/** Frees the spend that dead runners had reserved for unsent steps. The update also stops a stalled runner from sending them. */
async function endAbandoned(journal: Journal, account: string): Promise<void> {
  for (const change of await journal.spend((spending) => spending.running(account))) {
    const holdsSpend = change.steps.some(({ progress, price }) => progress === "unsent" && isBilled(price));
    if (holdsSpend && !hasLiveRunner(change)) await journal.update(markAbandoned(change));
  }
}
