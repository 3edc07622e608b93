import { type Call, type Handler, type Handlers, serverOf } from "../http/handler.ts";
import { found, invalid, listOr404, missing, wrapEach, wrapped } from "../http/replies.ts";
import { addFailover, addIp, addSubnet, nextIpv4Net } from "../model/address.ts";
import { DAY_MS, isoDate } from "../model/dates.ts";
import type { Order, OrderKind } from "../model/order.ts";
import type { AddonProduct, ServerProduct } from "../model/products.ts";
import { addServer, type Server } from "../model/server.ts";
import { afterProcessing } from "../model/world.ts";
import { authorizedKeys, keyReferences } from "./keys.ts";
import { addonView, byId } from "./products.ts";

type Draft = Pick<Order, "kind" | "product"> & Partial<Order>;

function view(order: Order) {
  const common = {
    id: order.id,
    date: `${new Date(order.placedAt).toISOString().slice(0, 19)}+00:00`,
    status: order.status,
    server_number: order.server?.server_number ?? null,
    product: order.product,
  };
  if (order.kind === "server_addon") return { ...common, resources: order.resources };
  return {
    ...common,
    server_ip: order.server?.server_ip ?? null,
    authorized_key: keyReferences(order.keys),
    host_key: [],
    comment: order.comment,
    addons: order.addons,
  };
}

function recent({ state, world }: Call, kind: OrderKind) {
  const since = world.jobs.now - 30 * DAY_MS;
  return state.orders.filter((order) => order.kind === kind && order.placedAt > since).map(view);
}

function read(kind: OrderKind): Handler {
  return (call) => wrapped("transaction", found(byId(recent(call, kind), call.params.id), "transaction"));
}

/** Nothing detects a repeat: the same request twice is two orders. */
function place({ world, state, form }: Call, draft: Draft, deliver: (order: Order) => void) {
  const isTest = form.flag("test") ?? false;
  const serial = world.next("order");
  const order: Order = {
    id: `B${isoDate(world.jobs.now).replaceAll("-", "")}-${500_000 + serial}-${300_000 + serial}`,
    placedAt: world.jobs.now,
    status: isTest ? "cancelled" : "in process",
    server: null,
    keys: [],
    comment: null,
    addons: [],
    resources: [],
    ...draft,
  };
  if (!isTest) {
    state.orders.push(order);
    afterProcessing(world, () => {
      // An order with a comment waits for staff, who never come.
      if (order.comment !== null || order.status !== "in process") return;
      deliver(order);
      order.status = "ready";
    });
  }
  return wrapped("transaction", view(order), 201);
}

function orderedProduct<T extends { id: string | number }>({ form }: Call, rows: T[]): T {
  const product = byId(rows, form.text("product_id"));
  if (!product) throw invalid("product_id");
  return product;
}

function orderServer(
  call: Call,
  kind: OrderKind,
  offer: ServerProduct & { id: string | number },
  dc: string,
  extraFields: object,
) {
  const { form, world } = call;
  const keys = authorizedKeys(call);
  if (keys.length === 0 && !form.optional("password")) throw missing("authorized_key", "password");
  if (keys.length > 0 && form.optional("password")) throw invalid("authorized_key", "password");
  const addons = form.list("addon");
  if (addons.length > 1 || addons.some((id) => id !== "primary_ipv4")) throw invalid("addon");

  const { id, name, description, traffic } = offer;
  const dist = form.choice("dist", offer.dist, offer.dist[0]);
  const lang = form.choice("lang", offer.lang, offer.lang[0]);
  const product = { id, name, description, traffic, dist, lang, ...extraFields };
  return place(call, { kind, product, keys, addons, comment: form.optional("comment") ?? null }, (order) => {
    order.server = addServer(world, {
      name: "",
      product: kind === "server" ? String(id) : name,
      dc,
      ...(!addons.includes("primary_ipv4") && { server_ip: null }),
    });
  });
}

function deliverAddon({ world, form }: Call, server: Server, { type }: AddonProduct) {
  switch (type) {
    case "ip_ipv4":
      return { type: "ip", id: addIp(world, server).ip };
    case "failover_subnet_ipv4":
      return { type: "subnet", id: addFailover(world, server).ip };
    case "subnet_ipv6":
      return { type: "subnet", id: addSubnet(world, server).ip };
    case "subnet_ipv4": {
      const subnet = addSubnet(world, server, { ip: nextIpv4Net(world) });
      subnet.gateway = form.optional("gateway") ?? subnet.gateway;
      return { type: "subnet", id: subnet.ip };
    }
  }
}

export const orders = {
  "GET /order/server/transaction": (call) => listOr404("transaction", recent(call, "server")),
  "GET /order/server/transaction/{id}": read("server"),
  "POST /order/server/transaction": (call) => {
    const offer = orderedProduct(call, call.state.products.standard);
    const locations = Object.keys(offer.prices);
    const location = call.form.choice("location", locations, locations[0]);
    return orderServer(call, "server", offer, `${location}-DC1`, { location });
  },

  "GET /order/server_market/transaction": (call) => listOr404("transaction", recent(call, "server_market")),
  "GET /order/server_market/transaction/{id}": read("server_market"),
  "POST /order/server_market/transaction": (call) => {
    const { auction } = call.state.products;
    const offer = orderedProduct(call, auction);
    const reply = orderServer(call, "server_market", offer, offer.hardware.datacenter, offer.hardware);
    // An auction offer is one machine, so it can be bought only once.
    if (!call.form.flag("test")) auction.splice(auction.indexOf(offer), 1);
    return reply;
  },

  "GET /order/server_addon/transaction": (call) => ({
    status: 200,
    body: wrapEach("transaction", recent(call, "server_addon")),
  }),
  "GET /order/server_addon/transaction/{id}": read("server_addon"),
  "POST /order/server_addon/transaction": (call) => {
    const server = serverOf(call, String(call.form.integer("server_number")));
    const offer = orderedProduct(call, call.state.products.addons);
    if (offer.type.endsWith("_ipv4") && !call.form.optional("reason")) throw missing("reason");
    return place(call, { kind: "server_addon", product: addonView(server, offer), server }, (order) => {
      order.resources.push(deliverAddon(call, server, offer));
    });
  },
} satisfies Handlers;
