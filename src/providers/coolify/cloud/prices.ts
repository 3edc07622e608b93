import Big from "big.js";
import * as z from "zod";
import { type Amount, decimal, type Price } from "../../../core/price.ts";
import { Problem } from "../../../core/problem.ts";
import type { ArgsOf, OperationName } from "../builders/definition.ts";

export type PurchaseArgs = ArgsOf<OperationName<`create_${string}_server`>>;

/** Prices a machine from its entry in the provider's catalogue. The entry is undefined if the catalogue is unavailable. */
export type Pricer = (machine: unknown, args: PurchaseArgs) => Price;

/** Not coerced, since that would turn a missing price into zero. */
const money = z.union([z.number().nonnegative(), z.string().regex(/^\d+(\.\d+)?$/)]);
const exact = money.transform((value) => decimal(Big(value)));
const amount = z.object({ net: exact, gross: exact });

/** A price from a provider that lists one figure, without tax. */
const listed = exact.transform((figure): Amount => ({ net: figure, gross: figure }));

const hetznerType = z.object({
  prices: z.array(
    z.object({
      location: z.string(),
      price_monthly: amount.optional().catch(undefined),
      price_hourly: amount.optional().catch(undefined),
    }),
  ),
});

const dropletSize = z.object({
  price_monthly: listed,
  price_hourly: listed.optional().catch(undefined),
  regions: z.array(z.string()).catch([]),
});

const vultrCost = z.object({ monthly_cost: listed, hourly_cost: listed.optional().catch(undefined) });
const vultrPlan = vultrCost.extend({
  locations: z.array(z.string()).catch([]),
  /** The regions with a different price. PHP sends an empty map as a list. */
  location_cost: z.record(z.string(), z.unknown()).catch({}),
});

function unpriced(item: string): Price {
  return { items: [], unknown: [`${item}: Coolify relayed no price for it.`] };
}

function requireOffered(item: string, place: unknown, places: string[]): void {
  if (places.length === 0 || places.includes(String(place))) return;
  throw new Problem("invalid_arguments", `There is no ${item}. It is offered in: ${places.join(", ")}.`);
}

/** The catalogue names no currency: that depends on the Hetzner account. */
export const hetznerPrice: Pricer = (machine, { server_type, location, enable_ipv4, enable_backups }) => {
  const item = `server ${server_type} in ${location}`;
  const prices = hetznerType.safeParse(machine).data?.prices ?? [];
  const places = prices.map((price) => price.location);
  requireOffered(item, location, places);

  const here = prices.find((price) => price.location === location);
  const server: Price = here?.price_monthly
    ? { items: [{ item, monthly: here.price_monthly, hourly: here.price_hourly }] }
    : unpriced(item);
  const extras = [...(enable_ipv4 === false ? [] : ["IPv4 address"]), ...(enable_backups ? ["backups"] : [])];
  const unknown = extras.map((extra) => `${extra}: billed on top, at a price that Coolify does not relay.`);
  return { items: server.items, unknown: [...(server.unknown ?? []), ...unknown] };
};

export const dropletPrice: Pricer = (machine, { size, region }) => {
  const item = `droplet ${size} in ${region}`;
  const offer = dropletSize.safeParse(machine).data;
  if (!offer) return unpriced(item);
  requireOffered(item, region, offer.regions);
  return { currency: "USD", items: [{ item, monthly: offer.price_monthly, hourly: offer.price_hourly }] };
};

export const vultrPrice: Pricer = (machine, { plan, region }) => {
  const item = `instance ${plan} in ${region}`;
  const offer = vultrPlan.safeParse(machine).data;
  if (!offer) return unpriced(item);
  requireOffered(item, region, offer.locations);

  const regional = offer.location_cost[String(region)];
  const cost = regional === undefined ? offer : vultrCost.safeParse(regional).data;
  if (!cost) return unpriced(item);
  return { currency: "USD", items: [{ item, monthly: cost.monthly_cost, hourly: cost.hourly_cost }] };
};
