import Big from "big.js";
import { decimal, isBilled, type Price, type PriceItem, spendOf, sum } from "../../core/price.ts";
import { type JsonObject, toTable } from "../../core/result.ts";
import type { Change, StepRecord } from "../../store/change.ts";
import type { Journal } from "../../store/journal.ts";
import { accountOf, type Charge } from "../../store/spending.ts";
import { hasLiveRunner, markAbandoned } from "../journal/lease.ts";
import type { CallScope } from "../runtime/call-scope.ts";

/** Why a change's bill needs a plan, or nothing if the limits cover it. */
export async function whyOverLimit(scope: CallScope, change: Change): Promise<string | undefined> {
  const prices = change.steps.map(({ price }) => price).filter(isBilled);
  if (prices.length === 0) return undefined;
  if (prices.some(({ unknown }) => unknown?.length)) return "It opens a bill whose price is not known.";

  const journal = await scope.engine.journal();
  for (const { account, owner, limit, amount } of chargesOf(scope, change)) {
    await endAbandoned(journal, account);
    const spent = await journal.spend((spending) => spending.spent(account));
    if (spent.plus(amount).lte(limit)) continue;
    const used = spent.gt(0) ? `, of which ${decimal(spent)} is used` : "";
    return `It opens a bill of ${decimal(amount)} gross for a month, beyond the spendLimit of ${owner} (${limit}${used}).`;
  }
  return undefined;
}

/** `owner` says whose limit it is, for messages. */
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

/** What a dead runner had not sent stops counting once the journal says so, which also keeps a stalled one from sending it. */
async function endAbandoned(journal: Journal, account: string): Promise<void> {
  for (const change of await journal.spend((spending) => spending.running(account))) {
    const holdsSpend = change.steps.some(({ progress, price }) => progress === "unsent" && isBilled(price));
    if (holdsSpend && !hasLiveRunner(change)) await journal.update(markAbandoned(change));
  }
}

/** One total for each currency, since amounts in different ones are never added. */
export function showPrice(steps: StepRecord[]): JsonObject | JsonObject[] | undefined {
  const prices = steps.flatMap(({ price }) => price ?? []);
  const totals = [...new Set(prices.map(({ currency }) => currency))].map((currency) =>
    totalOf(prices.filter((price) => price.currency === currency)),
  );
  return totals.length > 1 ? totals : totals[0];
}

function totalOf(prices: Price[]): JsonObject {
  const items = prices.flatMap((price) => price.items);
  const unknown = prices.flatMap((price) => price.unknown ?? []);
  const total = (period: keyof Omit<PriceItem, "item">) => {
    const amounts = items.flatMap((item) => item[period] ?? []);
    return amounts.length > 0 && unknown.length === 0 ? sum(amounts) : undefined;
  };
  const lines = items.map(({ item, monthly }) => {
    const { net, gross } = sum([monthly]);
    return { item, monthly_net: net, monthly_gross: gross };
  });
  return {
    currency: prices[0]?.currency,
    monthly: total("monthly"),
    hourly: total("hourly"),
    setup: total("setup"),
    items: lines.length > 0 ? toTable(lines) : undefined,
    unknown: unknown.length > 0 ? unknown : undefined,
  };
}

/** For a person who is asked to approve. */
export function describePrice({ currency = "", items, unknown = [] }: Price): string {
  const lines = items.map(({ item, monthly, setup }) => {
    const once = setup ? ` and ${sum([setup]).gross} once` : "";
    return `${item}: ${sum([monthly]).gross} ${currency} a month${once}`;
  });
  return `Price with tax: ${[...lines, ...unknown.map((what) => `unknown (${what})`)].join("; ")}`;
}
