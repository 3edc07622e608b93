import Big from "big.js";
import * as z from "zod";
import { type Amount, credit, type Price, type PriceItem, times } from "../../../core/price.ts";
import { toProblem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { fetchAll, fetchMember, routeOf } from "./requests.ts";

const decimalText = z.string().regex(/^\d+(\.\d+)?$/);
const amount = z.object({ net: decimalText, gross: decimalText });
const prices = z
  .array(
    z.object({
      location: z.string(),
      price_monthly: amount.nullish(),
      price_hourly: amount.nullish(),
      setup_fee: amount.nullish(),
    }),
  )
  .default([]);
const product = z.object({ id: z.int(), name: z.string(), prices });
const addresses = z.array(z.object({ type: z.string(), prices })).default([]);
const perGigabyte = z.object({ price_per_gb_month: amount }).nullish();

const pricing = z.object({
  currency: z.string(),
  vat_rate: z.string().nullish(),
  server_types: z.array(product).default([]),
  load_balancer_types: z.array(product).default([]),
  primary_ips: addresses,
  floating_ips: addresses,
  volume: perGigabyte,
  image: perGigabyte,
  server_backup: z.object({ percentage: decimalText }).nullish(),
});

export const CATEGORIES = [
  "server",
  "load_balancer",
  "storage_box",
  "primary_ip",
  "floating_ip",
  "volume",
  "image",
] as const;
export type Category = (typeof CATEGORIES)[number];

/** One line of the price list. Volumes and images cost the same everywhere, by the gigabyte. */
export interface Rate {
  category: Category;
  type: string;
  typeId?: number;
  location?: string;
  monthly: Amount;
  hourly?: Amount;
  setup?: Amount;
}

/** A line on the bill, or a sentence that says why its price is unknown. */
export type Line = PriceItem | string;

export class Pricing {
  private constructor(
    readonly currency: string,
    readonly vatRate: string | undefined,
    readonly rates: Rate[],
    readonly backupPercent: string | undefined,
  ) {}

  /** Storage Box prices come from another API host, so they take a second request. */
  static async read(context: Context, withStorageBoxes = false): Promise<Pricing> {
    const [list, boxes] = await Promise.all([
      fetchMember(context, routeOf("get_pricing"), {}, "pricing", pricing),
      withStorageBoxes ? fetchAll(context, routeOf("list_storage_box_types"), {}, product) : [],
    ]);
    const ofTypes = (category: Category, types: z.output<typeof product>[]) =>
      types.flatMap((each) => ratesOf({ category, type: each.name, typeId: each.id }, each.prices));
    const ofAddresses = (category: Category, types: z.output<typeof addresses>) =>
      types.flatMap(({ type, prices }) => ratesOf({ category, type }, prices));
    const ofGigabyte = (category: "volume" | "image"): Rate[] =>
      list[category] ? [{ category, type: "GB", monthly: list[category].price_per_gb_month }] : [];
    const rates = [
      ...ofTypes("server", list.server_types),
      ...ofTypes("load_balancer", list.load_balancer_types),
      ...ofTypes("storage_box", boxes),
      ...ofAddresses("primary_ip", list.primary_ips),
      ...ofAddresses("floating_ip", list.floating_ips),
      ...ofGigabyte("volume"),
      ...ofGigabyte("image"),
    ];
    return new Pricing(list.currency, list.vat_rate ?? undefined, rates, list.server_backup?.percentage);
  }

  /** Without a location Hetzner picks one, so the most expensive is quoted. */
  line(category: Category, type: string, location: string | undefined): Line {
    const [rate, ...cheaper] = this.rates
      .filter((each) => each.category === category && [each.type, String(each.typeId)].includes(type))
      .filter((each) => location === undefined || each.location === location)
      .sort((a, b) => Big(b.monthly.gross).cmp(a.monthly.gross));
    const what = `${category.replaceAll("_", " ")} ${rate?.type ?? type}`;
    const where = location ? ` in ${location}` : "";
    if (!rate)
      return `Hetzner lists no price for the ${what}${where}. hetzner.get_pricing shows what it sells.`;
    const varies = cheaper.some(({ monthly }) => !Big(monthly.gross).eq(rate.monthly.gross));
    const { monthly, hourly, setup } = rate;
    return { item: varies ? `${what}, at most (no location given)` : what + where, monthly, hourly, setup };
  }

  gigabytes(category: "volume" | "image", size: number, item: string): Line {
    const rate = this.rates.find((each) => each.category === category);
    return rate ? { item, monthly: times(rate.monthly, size) } : `Hetzner lists no price for the ${item}.`;
  }

  backupsOf(server: Line): Line {
    if (typeof server === "string") return server;
    if (this.backupPercent === undefined) return "Hetzner lists no price for backups.";
    const share = Big(this.backupPercent).div(100);
    const { item, monthly, hourly } = server;
    return {
      item: `backups of ${item}`,
      monthly: times(monthly, share),
      hourly: hourly && times(hourly, share),
    };
  }

  price(lines: Line[]): Price {
    return {
      currency: this.currency,
      items: lines.filter((line) => typeof line !== "string"),
      unknown: [...new Set(lines.filter((line) => typeof line === "string"))],
    };
  }
}

function ratesOf(what: Pick<Rate, "category" | "type" | "typeId">, list: z.output<typeof prices>): Rate[] {
  return list.flatMap(({ location, price_monthly: monthly, price_hourly, setup_fee }) => {
    const setup = setup_fee && Big(setup_fee.gross).gt(0) ? setup_fee : undefined;
    return monthly ? [{ ...what, location, monthly, hourly: price_hourly ?? undefined, setup }] : [];
  });
}

/** Charges the new lines and credits the old ones. A set-up fee is not paid again. */
export function priceChange(before: Line[], after: Line[]): Line[] {
  return [
    ...after.map((line) => (typeof line === "string" ? line : { ...line, setup: undefined })),
    ...before.map((line) => (typeof line === "string" ? line : credit(line))),
  ];
}

/** If the price list cannot be read, the price is unknown. A person can still approve the plan. */
export async function quotePrice(
  context: Context,
  lines: (list: Pricing) => Line[],
  withStorageBoxes = false,
): Promise<Price> {
  try {
    const list = await Pricing.read(context, withStorageBoxes);
    return list.price(lines(list));
  } catch (error) {
    return { items: [], unknown: [`The price list could not be read. ${toProblem(error).message}`] };
  }
}

const LOCATION_ID = /^\d+$/;

/** Hetzner takes a location's id wherever it takes its name, but lists prices by name. */
export async function resolveLocationName(
  context: Context,
  location: string | number | undefined,
): Promise<string | undefined> {
  if (typeof location !== "string") return undefined;
  if (!LOCATION_ID.test(location)) return location;
  const shape = z.object({ name: z.string() });
  return (await fetchMember(context, routeOf("get_location"), { id: location }, "location", shape)).name;
}
