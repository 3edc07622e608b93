import Big from "big.js";
import { decimal, isBilled, type Price, type PriceItem, spendOf, sum } from "../core/price.ts";
import { type Fields, toTable } from "../core/result.ts";
import type { Step } from "../store/change.ts";
import type { Draft } from "./draft.ts";
import type { Scope } from "./scope.ts";

/** What a change would take from one spend limit. */
interface Charge {
  account: string;
  /** Whose limit it is, for messages. */
  owner: string;
  limit: number;
  amount: Big;
}

/**
 * Why a change's bill needs a plan, or nothing if the limits cover it.
 * With `reserve`, a covered bill is also taken from those limits.
 */
export async function whyOverLimit(
  scope: Scope,
  draft: Draft,
  reserve: boolean,
): Promise<string | undefined> {
  const prices = draft.works.map(({ step }) => step.price).filter(isBilled);
  if (prices.length === 0) return undefined;
  if (prices.some(({ unknown }) => unknown?.length)) return "It opens a bill whose price is not known.";

  const journal = await scope.engine.journal();
  const { id } = draft.change;
  for (const { account, owner, limit, amount } of chargesOf(scope, draft)) {
    const covered = await journal.spend(async (spending) =>
      reserve
        ? spending.reserve(account, id, amount, limit)
        : (await spending.spent(account)).plus(amount).lte(limit),
    );
    if (covered) continue;
    const spent = await journal.spend(async (spending) => {
      await spending.release(id);
      return spending.spent(account);
    });
    const used = spent.gt(0) ? `, of which ${decimal(spent)} is used` : "";
    return `It opens a bill of ${decimal(amount)} gross for a month, beyond the spendLimit of ${owner} (${limit}${used}).`;
  }
  return undefined;
}

function chargesOf({ caller }: Scope, { works }: Draft): Charge[] {
  const charges = new Map<string, Charge>();
  for (const { link, step } of works) {
    if (!isBilled(step.price)) continue;
    const account = `connection:${link.name}`;
    const amount = spendOf(step.price).plus(charges.get(account)?.amount ?? Big(0));
    charges.set(account, { account, owner: `"${link.name}"`, limit: link.connection.spendLimit, amount });
  }
  const limit = caller.reach?.spendLimit;
  const amount = [...charges.values()].reduce((total, each) => total.plus(each.amount), Big(0));
  return [
    ...(limit === undefined ? [] : [{ account: caller.id, owner: "this key", limit, amount }]),
    ...charges.values(),
  ];
}

/** One total for each currency, since amounts in different ones are never added. */
export function showPrice(steps: Step[]): Fields | Fields[] | undefined {
  const prices = steps.flatMap(({ price }) => price ?? []);
  const totals = [...new Set(prices.map(({ currency }) => currency))].map((currency) =>
    totalOf(prices.filter((price) => price.currency === currency)),
  );
  return totals.length > 1 ? totals : totals[0];
}

function totalOf(prices: Price[]): Fields {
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
