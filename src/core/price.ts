import Big from "big.js";

/** Decimal strings, as upstream gives them. */
export interface Amount {
  net: string;
  gross: string;
}

/** One line of a bill. A line that a change ends or lowers is negative. */
export interface PriceItem {
  item: string;
  monthly: Amount;
  hourly?: Amount;
  /** Paid once. */
  setup?: Amount;
}

/** List prices, never an invoice. */
export interface Price {
  /** Absent if upstream did not tell. */
  currency?: string;
  items: PriceItem[];
  /** What is billed at a price that could not be learnt, and why. It is never taken as zero. */
  unknown?: string[];
}

export function sum(amounts: Amount[]): Amount {
  const add = (side: keyof Amount) => amounts.reduce((total, each) => total.plus(each[side]), Big(0));
  return { net: decimal(add("net")), gross: decimal(add("gross")) };
}

export function times({ net, gross }: Amount, factor: Big.BigSource): Amount {
  return { net: decimal(Big(net).times(factor)), gross: decimal(Big(gross).times(factor)) };
}

/** The line that ends `item`, for a change from one price to another. */
export function credit({ item, monthly, hourly }: PriceItem): PriceItem {
  return { item, monthly: times(monthly, -1), hourly: hourly && times(hourly, -1) };
}

/** What a price takes from a spend limit: a month and any set-up fee, with tax. A saving gives nothing back. */
export function spendOf({ items }: Price): Big {
  const { gross } = sum(items.flatMap(({ monthly, setup }) => (setup ? [monthly, setup] : [monthly])));
  return Big(gross).gt(0) ? Big(gross) : Big(0);
}

export function isBilled(price: Price | undefined): price is Price {
  return price !== undefined && (Boolean(price.unknown?.length) || spendOf(price).gt(0));
}

/** Exact, without upstream's trailing zeros, and with at least two places. */
export function decimal(value: Big): string {
  return value.round(2).eq(value) ? value.toFixed(2) : value.toFixed();
}
