import * as z from "zod";
import { didYouMean } from "../../core/nearest.ts";
import { sum } from "../../core/price.ts";
import { Problem } from "../../core/problem.ts";
import { type JsonObject, toTable } from "../../core/result.ts";
import { defineRead } from "../../provider-api/operation.ts";
import { CATEGORIES, Pricing, type Rate } from "./api/price-list.ts";
import { read } from "./builders/read.ts";

const getPricing = defineRead({
  id: "hetzner.get_pricing",
  summary: "Show list prices by the month and hour, net and gross, for a type or location",
  keywords: "cost how much euro cheap expensive rate",
  method: "GET",
  path: "/pricing",
  args: z.strictObject({
    category: z.enum(CATEGORIES).optional(),
    type: z.string().optional().describe("Such as cx22, lb11, bx11 or ipv4"),
    location: z.string().optional(),
  }),
  async run(context, { category, type, location }) {
    const list = await Pricing.read(context, (category ?? "storage_box") === "storage_box");
    const inCategory = list.rates.filter((rate) => !category || rate.category === category);
    const rates = filterRates(filterRates(inCategory, "type", type), "location", location);
    const rows = rates.map(({ monthly, hourly, setup, typeId: _, ...what }) => ({
      ...what,
      monthly_net: sum([monthly]).net,
      monthly_gross: sum([monthly]).gross,
      hourly_net: hourly && sum([hourly]).net,
      hourly_gross: hourly && sum([hourly]).gross,
      setup_gross: setup && sum([setup]).gross,
    }));
    return {
      currency: list.currency,
      vat_percent: list.vatRate && Number(list.vatRate),
      backups_percent: list.backupPercent && Number(list.backupPercent),
      note: "A server's IPv4 address is billed apart from it, as a primary_ip.",
      prices: toTable(rows),
    };
  },
});

function filterRates(rates: Rate[], key: "type" | "location", wanted: string | undefined): Rate[] {
  if (wanted === undefined) return rates;
  const matches = rates.filter((rate) => (rate[key] ?? wanted).toLowerCase() === wanted.toLowerCase());
  if (
    matches.some((rate) => rate[key] !== undefined) ||
    (matches.length > 0 && matches.length === rates.length)
  )
    return matches;
  const known = [...new Set(rates.flatMap((rate) => rate[key] ?? []))];
  throw new Problem(
    "not_found",
    `No price is listed for the ${key} "${wanted}".${didYouMean(wanted, known)} Listed: ${known.join(", ")}.`,
  );
}

const typeLocations = z
  .array(z.looseObject({ name: z.string(), available: z.boolean().nullish() }))
  .catch([]);

/** Drops the prices and location details, which are nine tenths of a server type. */
function shortenServerType({ prices: _, locations, ...type }: JsonObject): JsonObject {
  const orderable = typeLocations.parse(locations).filter(({ available }) => available);
  return { ...type, available_in: orderable.map(({ name }) => name) };
}

/** Reads of what Hetzner offers (prices, types, locations and ISOs), and of Actions by id. */
export const productOperations = [
  getPricing,
  read("list_server_types", "List server types with cores, memory, disk and where each can be ordered", {
    keywords: "size plan flavour available cpu ram arm",
    brief: shortenServerType,
  }),
  read("get_server_type", "Show one server type with its prices"),
  read("list_load_balancer_types", "List load balancer types with their limits"),
  read("get_load_balancer_type", "Show one load balancer type"),
  read("list_locations", "List Hetzner's locations and their network zones", {
    keywords: "region datacenter city",
  }),
  read("get_location", "Show one location"),
  read("list_isos", "List the ISO images that a server can boot from", { keywords: "cd dvd installer" }),
  read("get_iso", "Show one ISO image"),
  read("list_storage_box_types", "List Storage Box types with size, limits and prices"),
  read("get_storage_box_type", "Show one Storage Box type"),
  read("get_actions", "Show several Actions by their ids", { keywords: "progress task job" }),
  read("get_action", "Show an Action by its id", { keywords: "progress task job" }),
];
