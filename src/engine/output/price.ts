import { type Price, type PriceItem, sum } from "../../core/price.ts";
import { type JsonObject, toTable } from "../../core/result.ts";
import type { StepRecord } from "../../store/change.ts";

/** One total for each currency, since amounts in different currencies cannot be added. */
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

/** The price as one line of an approval prompt. */
export function describePrice({ currency = "", items, unknown = [] }: Price): string {
  const lines = items.map(({ item, monthly, setup }) => {
    const once = setup ? ` and ${sum([setup]).gross} once` : "";
    return `${item}: ${sum([monthly]).gross} ${currency} a month${once}`;
  });
  return `Price with tax: ${[...lines, ...unknown.map((what) => `unknown (${what})`)].join("; ")}`;
}
