import { type Call, type Handlers, serverOf } from "../http/handler.ts";
import { found, listOr404, wrapEach, wrapped } from "../http/replies.ts";
import { zonelessTime } from "../model/dates.ts";
import type { AddonProduct, AuctionProduct, Price, StandardProduct } from "../model/products.ts";
import type { Server } from "../model/server.ts";

const VAT = 1.19;
const BILLED_HOURS = 624;

const net = (amount: number) => amount.toFixed(4);
const gross = (amount: number) => net(amount * VAT);

export function locationOf(datacenter: string): string {
  return datacenter.replace(/-.*/, "");
}

function priceEntry(location: string, { monthly, setup }: Price) {
  const hourly = monthly / BILLED_HOURS;
  return {
    location,
    price: {
      net: net(monthly),
      gross: gross(monthly),
      hourly_net: monthly > 0 ? net(hourly) : null,
      hourly_gross: monthly > 0 ? gross(hourly) : null,
    },
    price_setup: { net: net(setup), gross: gross(setup) },
  };
}

function orderableAddons({ state }: Call, locations: string[]) {
  const prices = locations.map((location) => priceEntry(location, state.products.primaryIpv4));
  return [{ id: "primary_ipv4", name: "Primary IPv4", min: 0, max: 1, prices }];
}

function standardView(call: Call, { prices, ...product }: StandardProduct) {
  return {
    ...product,
    location: Object.keys(prices),
    prices: Object.entries(prices).map(([location, price]) => priceEntry(location, price)),
    orderable_addons: orderableAddons(call, Object.keys(prices)),
  };
}

function auctionView(call: Call, { hardware, price, ...product }: AuctionProduct) {
  return {
    ...product,
    ...hardware,
    price: net(price.monthly),
    price_hourly: net(price.monthly / BILLED_HOURS),
    price_setup: net(price.setup),
    price_vat: gross(price.monthly),
    price_hourly_vat: gross(price.monthly / BILLED_HOURS),
    price_setup_vat: gross(price.setup),
    next_reduce_date: zonelessTime(call.world.jobs.now + product.next_reduce * 1000),
    orderable_addons: orderableAddons(call, [locationOf(hardware.datacenter)]),
  };
}

export function addonView(server: Server, product: AddonProduct) {
  return { ...product, price: priceEntry(locationOf(server.dc), product.price) };
}

function passesFilters({ form }: Call, product: StandardProduct): boolean {
  const within = (amount: number, name: string) =>
    amount >= (form.decimal(`min_${name}`) ?? 0) && amount <= (form.decimal(`max_${name}`) ?? amount);
  return Object.entries(product.prices).some(
    ([location, { monthly, setup }]) =>
      location === (form.optional("location") ?? location) &&
      within(monthly, "price") &&
      within(setup, "price_setup"),
  );
}

export function byId<T extends { id: string | number }>(rows: T[], id: string | undefined): T | undefined {
  return rows.find((row) => String(row.id) === id);
}

export const products = {
  "GET /order/server/product": (call) => {
    const matching = call.state.products.standard.filter((product) => passesFilters(call, product));
    return listOr404(
      "product",
      matching.map((product) => standardView(call, product)),
    );
  },
  "GET /order/server/product/{id}": (call) =>
    wrapped(
      "product",
      standardView(call, found(byId(call.state.products.standard, call.params.id), "product")),
    ),
  "GET /order/server_market/product": (call) =>
    listOr404(
      "product",
      call.state.products.auction.map((product) => auctionView(call, product)),
    ),
  "GET /order/server_market/product/{id}": (call) =>
    wrapped(
      "product",
      auctionView(call, found(byId(call.state.products.auction, call.params.id), "product")),
    ),
  "GET /order/server_addon/{n}/product": (call) => {
    const server = serverOf(call);
    const offers = call.state.products.addons.map((product) => addonView(server, product));
    return { status: 200, body: wrapEach("product", offers) };
  },
  "GET /order/currency": ({ state }) => wrapped("currency", state.settings.currency),
} satisfies Handlers;
