import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { Price, PriceItem } from "../../../core/price.ts";
import { Problem } from "../../../core/problem.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { getList, getOne, idText, textOrNull, wrapped } from "../api/replies.ts";

const money = z.string().regex(/^\d+(\.\d+)?$/);
const amount = z.object({ net: money, gross: money });

/** A price that cannot be read becomes null, and is then reported as unknown. */
const priceEntry = z
  .object({
    location: textOrNull,
    price: amount.extend({ hourly_net: money.nullish(), hourly_gross: money.nullish() }),
    price_setup: amount,
  })
  .nullable()
  .catch(null);
type PriceEntry = z.infer<typeof priceEntry>;

const prices = z.array(priceEntry).catch([]);
const addons = z.array(z.object({ id: z.string(), name: z.string(), prices })).catch([]);

/** A line of the bill, or why its price is not known. */
type Line = PriceItem | string;

export interface Offer {
  name: string;
  lines: Line[];
}

function lineOf(item: string, entry: PriceEntry | undefined): Line {
  if (!entry) return `Robot lists no price for ${item}.`;
  const { net, gross, hourly_net, hourly_gross } = entry.price;
  const hourly = hourly_net && hourly_gross ? { net: hourly_net, gross: hourly_gross } : undefined;
  return { item, monthly: { net, gross }, hourly, setup: entry.price_setup };
}

function lineForLocation(item: string, entries: PriceEntry[], location: string | undefined): Line {
  if (location)
    return lineOf(
      item,
      entries.find((entry) => entry && (entry.location ?? location) === location),
    );
  const [first = lineOf(item, null), ...others] = entries.map((entry) => lineOf(item, entry));
  const isUniform = others.every((line) => isDeepStrictEqual(line, first));
  return isUniform ? first : `The price of ${item} depends on the location. Pass "location" to see it.`;
}

function addonLines(offered: z.infer<typeof addons>, wanted: string[], location: string | undefined): Line[] {
  return wanted.map((id) => {
    const addon = offered.find((each) => each.id === id);
    return lineForLocation(addon?.name ?? id, addon?.prices ?? [], location);
  });
}

export async function readStandardOffer(
  context: Context,
  { product_id: id, location, addon = [] }: { product_id: string; location?: string; addon?: string[] },
): Promise<Offer> {
  const shape = z.object({
    name: z.string(),
    location: z.array(z.string()),
    prices,
    orderable_addons: addons,
  });
  const product = await getOne(context, "/order/server/product/{id}", { id }, wrapped("product", shape));
  if (location && !product.location.includes(location)) {
    throw new Problem(
      "invalid_arguments",
      `${id} is not offered in ${location}. Choose one of: ${product.location.join(", ")}.`,
    );
  }
  const lines = [
    lineForLocation(product.name, product.prices, location),
    ...addonLines(product.orderable_addons, addon, location),
  ];
  return { name: product.name, lines };
}

export async function readAuctionOffer(
  context: Context,
  { product_id: id, addon = [] }: { product_id: number; addon?: string[] },
): Promise<Offer> {
  const shape = z.looseObject({ name: z.string(), datacenter: textOrNull, orderable_addons: addons });
  const product = await getOne(
    context,
    "/order/server_market/product/{id}",
    { id },
    wrapped("product", shape),
  );
  const entry = priceEntry.parse({
    price: {
      net: product.price,
      gross: product.price_vat,
      hourly_net: product.price_hourly,
      hourly_gross: product.price_hourly_vat,
    },
    price_setup: { net: product.price_setup, gross: product.price_setup_vat },
  });
  const location = product.datacenter?.split("-")[0];
  const name = `auction server ${product.name}`;
  return { name, lines: [lineOf(name, entry), ...addonLines(product.orderable_addons, addon, location)] };
}

export async function readAddonOffer(
  context: Context,
  { server_number, product_id, reason }: { server_number: string; product_id: string; reason?: string },
): Promise<Offer> {
  const shape = wrapped(
    "product",
    z.object({ id: idText, name: z.string(), type: z.string(), price: priceEntry }),
  );
  const products = await getList(
    context,
    "/order/server_addon/{server_number}/product",
    { server_number },
    shape,
  );
  const product = products.find(({ id }) => id === product_id);
  if (!product) {
    const offered = products.map(({ id }) => id).join(", ") || "none";
    throw new Problem("not_found", `This server has no addon "${product_id}". On offer: ${offered}.`);
  }
  if (!reason && product.type.endsWith("_ipv4"))
    throw new Problem(
      "invalid_arguments",
      'Robot hands out IPv4 addresses only for a stated use. Pass "reason".',
    );
  return { name: product.name, lines: [lineOf(product.name, product.price)] };
}

export function readCurrency(context: Context): Promise<string> {
  // The shape of this reply is not documented.
  const code = z.union([z.string(), wrapped("currency", z.string())]);
  return getOne(context, "/order/currency", {}, wrapped("currency", code));
}

export async function priceOf(context: Context, { lines }: Offer): Promise<Price> {
  const currency = await undefinedOn(readCurrency(context), "not_found", "unexpected_response");
  return {
    currency,
    items: lines.filter((line) => typeof line !== "string"),
    unknown: lines.filter((line) => typeof line === "string"),
  };
}
