import Big from "big.js";

/** Decimal strings, as the provider returns them. */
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
  /** Missing if the provider did not state it. */
  currency?: string;
  items: PriceItem[];
  /** The billed items whose price is unknown, each with the reason. They never count as free. */
  unknown?: string[];
}

export function sum(amounts: Amount[]): Amount {
  const add = (side: keyof Amount) => amounts.reduce((total, each) => total.plus(each[side]), Big(0));
  return { net: decimal(add("net")), gross: decimal(add("gross")) };
}

export function times({ net, gross }: Amount, factor: Big.BigSource): Amount {
  return { net: decimal(Big(net).times(factor)), gross: decimal(Big(gross).times(factor)) };
}

/** The negative of a line, for a change that replaces one price with another. */
export function credit({ item, monthly, hourly }: PriceItem): PriceItem {
  return { item, monthly: times(monthly, -1), hourly: hourly && times(hourly, -1) };
}

/** The amount that counts against a spend limit: one month plus any set-up fee, with tax. A saving counts as zero. */
export function spendOf({ items }: Price): Big {
  const { gross } = sum(items.flatMap(({ monthly, setup }) => (setup ? [monthly, setup] : [monthly])));
  return Big(gross).gt(0) ? Big(gross) : Big(0);
}

export function isBilled(price: Price | undefined): price is Price {
  return price !== undefined && (Boolean(price.unknown?.length) || spendOf(price).gt(0));
}

/** Formats an amount exactly, with at least two decimal places and no further trailing zeros. */
export function decimal(value: Big): string {
  return value.round(2).eq(value) ? value.toFixed(2) : value.toFixed();
}
