import { readRoutes } from "../http/collection.ts";
import { get, type Route } from "../http/route.ts";
import { type Catalogue, includedTraffic, named, type Offer, type ServerType } from "../model/catalogue.ts";
import { gone } from "../model/errors.ts";
import type { Scope } from "../model/world.ts";

/** The monthly price is a cap, which hourly billing reaches after this many hours. */
const HOURS_BILLED = 624;

function amount({ world }: Scope, net: number) {
  const rounded = Number(net.toFixed(4));
  const gross = (rounded * (1 + world.settings.vatRate / 100)).toFixed(8);
  return { net: rounded.toFixed(10), gross: `${gross}00000000` };
}

function rent(scope: Scope, location: string, net: number) {
  return { location, price_hourly: amount(scope, net / HOURS_BILLED), price_monthly: amount(scope, net) };
}

function pricesWithTraffic(scope: Scope, { prices }: Offer) {
  return Object.entries(prices).map(([location, net]) => ({
    ...rent(scope, location, net),
    included_traffic: includedTraffic(location),
    price_per_tb_traffic: amount(scope, location === "sin" ? 7.4 : 1),
  }));
}

export function locationOf({ world }: Scope, name: string): Catalogue["locations"][number] {
  return named(world.catalogue.locations, name);
}

export function renderServerType(scope: Scope, type: ServerType): object {
  const dedicated = type.name.startsWith("ccx");
  const sharedCategory = type.name.startsWith("cpx") ? "regular_purpose" : "cost_optimized";
  return {
    ...type,
    description: type.name.toUpperCase(),
    storage_type: "local",
    cpu_type: dedicated ? "dedicated" : "shared",
    category: dedicated ? "general_purpose" : sharedCategory,
    prices: pricesWithTraffic(scope, type),
    locations: type.locations.map((place) => ({
      id: locationOf(scope, place.name).id,
      ...place,
      recommended: place.available,
    })),
  };
}

export function renderBalancerType(scope: Scope, type: Offer): object {
  return { ...type, prices: pricesWithTraffic(scope, type) };
}

export function renderBoxType(scope: Scope, type: Offer): object {
  const prices = Object.entries(type.prices).map(([location, net]) => ({
    ...rent(scope, location, net),
    setup_fee: amount(scope, 0),
  }));
  return { ...type, prices };
}

function pricing(scope: Scope): object {
  const { settings, catalogue } = scope.world;
  const { rates, locations } = catalogue;
  const offers = (types: Offer[]) =>
    types.map((type) => ({ id: type.id, name: type.name, prices: pricesWithTraffic(scope, type) }));
  return {
    currency: settings.currency,
    vat_rate: settings.vatRate.toFixed(2),
    server_types: offers(catalogue.server_types),
    load_balancer_types: offers(catalogue.load_balancer_types),
    primary_ips: Object.entries(rates.primary_ip).map(([type, net]) => ({
      type,
      prices: locations.map(({ name }) => rent(scope, name, net)),
    })),
    floating_ips: Object.entries(rates.floating_ip).map(([type, net]) => ({
      type,
      prices: locations.map(({ name }) => ({ location: name, price_monthly: amount(scope, net) })),
    })),
    floating_ip: { price_monthly: amount(scope, rates.floating_ip.ipv4) },
    volume: { price_per_gb_month: amount(scope, rates.volume_gb) },
    image: { price_per_gb_month: amount(scope, rates.image_gb) },
    server_backup: { percentage: rates.backup_percent.toFixed(2) },
  };
}

export const catalogueRoutes: Route[] = [
  get("/pricing", (call) => ({ pricing: pricing(call) })),
  ...["/datacenters", "/datacenters/{id}"].map((path) =>
    get(path, () => {
      throw gone();
    }),
  ),
  ...readRoutes({
    path: "/locations",
    key: "location",
    sort: ["id", "name"],
    rows: ({ world }) => world.catalogue.locations,
    render: (_, location) => location,
  }),
  ...readRoutes({
    path: "/server_types",
    key: "server_type",
    sort: [],
    rows: ({ world }) => world.catalogue.server_types,
    render: renderServerType,
  }),
  ...readRoutes({
    path: "/load_balancer_types",
    key: "load_balancer_type",
    sort: [],
    rows: ({ world }) => world.catalogue.load_balancer_types,
    render: renderBalancerType,
  }),
  ...readRoutes({
    path: "/isos",
    key: "iso",
    sort: [],
    rows: ({ world }) => world.catalogue.isos,
    render: (_, iso) => iso,
    listed: ({ query }, { architecture }) => {
      if (query("architecture").length === 0) return true;
      if (architecture) return query("architecture").includes(architecture);
      return query("include_architecture_wildcard").includes("true");
    },
  }),
];

export const boxTypeRoutes = readRoutes({
  path: "/storage_box_types",
  key: "storage_box_type",
  sort: [],
  rows: ({ world }) => world.catalogue.storage_box_types,
  render: renderBoxType,
});
