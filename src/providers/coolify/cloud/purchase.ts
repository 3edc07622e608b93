import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import type { Price } from "../../../core/price.ts";
import type { JsonObject } from "../../../core/result.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { WriteOperation } from "../../../provider-api/operation.ts";
import { create } from "../builders/create.ts";
import { dropEmpty } from "../builders/definition.ts";
import { chooseRow, type ResourceType } from "../builders/resource-type.ts";
import { keyArgument, resolveKey } from "../platform/keys.ts";
import { servers, suggestValidation } from "../platform/servers.ts";
import { CLOUDS, readCatalogue, resolveAccount } from "./catalogues.ts";
import { dropletPrice, hetznerPrice, type Pricer, vultrPrice } from "./prices.ts";
import { type Cloud, TOKEN_ARGUMENT } from "./tokens.ts";

interface Vendor {
  cloud: Cloud;
  /** The catalogue of machines, the member that names one, and the arguments that choose it and its place. */
  machines: { catalogue: string; label: string; argument: string; place: string };
  price: Pricer;
  /** The arguments that take ids from a catalogue, and so also its names. */
  ids: Record<string, { catalogue: string; many?: boolean }>;
  warnings(args: JsonObject): unknown[];
  /** What is billed beside the machine, where only another catalogue tells. */
  surcharges?(context: Context, args: JsonObject): Promise<string[]>;
}

const UNTAXED = "The provider lists prices without tax, so the gross price may be higher than shown.";

const VENDORS: Vendor[] = [
  {
    cloud: "hetzner",
    machines: { catalogue: "server-types", label: "name", argument: "server_type", place: "location" },
    price: hetznerPrice,
    ids: {
      image: { catalogue: "images" },
      hetzner_ssh_key_ids: { catalogue: "ssh-keys", many: true },
      hetzner_firewall_ids: { catalogue: "firewalls", many: true },
      hetzner_network_ids: { catalogue: "networks", many: true },
    },
    warnings: ({ enable_backups }) => [
      enable_backups && "Coolify does not report a failure to turn backups on. Check them at Hetzner.",
    ],
  },
  {
    cloud: "digitalocean",
    machines: { catalogue: "sizes", label: "slug", argument: "size", place: "region" },
    price: dropletPrice,
    ids: { digitalocean_ssh_key_ids: { catalogue: "ssh-keys", many: true } },
    warnings: () => [UNTAXED],
  },
  {
    cloud: "vultr",
    machines: { catalogue: "plans", label: "id", argument: "plan", place: "region" },
    price: vultrPrice,
    ids: { os_id: { catalogue: "os" }, vultr_ssh_key_ids: { catalogue: "ssh-keys", many: true } },
    warnings: () => [UNTAXED],
    async surcharges(context, args) {
      const system = (await readCatalogue(context, "vultr", "os", args)).find(({ id }) => id === args.os_id);
      const licensed = /windows/i.test(String(system?.name));
      return licensed ? ["Windows licence: billed on top, at a price that Coolify does not relay."] : [];
    },
  },
];

const rentedServers: ResourceType = {
  ...servers,
  fields: {
    name: { form: (name) => String(name).toLowerCase() },
    cloud_init_script: { danger: "The script runs as root on a server that Coolify will deploy to." },
  },
};

/** Nothing if the catalogue cannot be had, which leaves the price unknown rather than the purchase impossible. */
async function findMachine(context: Context, { cloud, machines }: Vendor, args: JsonObject) {
  const { catalogue, label, argument } = machines;
  const rows = await undefinedOn(
    readCatalogue(context, cloud, catalogue, args),
    "upstream_error",
    "unexpected_response",
  );
  if (!rows?.length) return undefined;
  return chooseRow({ noun: argument.replace("_", " "), key: label, label }, rows, args[argument]);
}

async function resolveIds(context: Context, shop: Vendor, args: JsonObject, machine: JsonObject | undefined) {
  const resolved: JsonObject = {};
  for (const [name, { catalogue, many }] of Object.entries(shop.ids)) {
    if (args[name] === undefined) continue;
    const wanted = [args[name]].flat();
    const numeric = wanted.every((each) => /^\d+$/.test(String(each)));
    const rows = numeric ? [] : await readCatalogue(context, shop.cloud, catalogue, args);
    // Hetzner has each image once for every architecture, under one name.
    const fitting = rows.filter(({ architecture: own }) => !own || own === (machine?.architecture ?? own));
    const resourceType = { noun: `entry in ${catalogue}`, key: "id" };
    const ids = wanted.map((each) => (numeric ? Number(each) : chooseRow(resourceType, fitting, each).id));
    resolved[name] = many ? ids : ids[0];
  }
  return resolved;
}

async function priceOf(context: Context, shop: Vendor, args: JsonObject): Promise<Price> {
  const price = shop.price(args.machine, args);
  const surcharges = (await shop.surcharges?.(context, args)) ?? [];
  return { ...price, unknown: [...(price.unknown ?? []), ...surcharges] };
}

function idArguments({ ids }: Vendor): Record<string, z.ZodType> {
  const id = z.string().min(1);
  const entries = Object.entries(ids).map(([name, { many }]) => [
    name,
    many ? z.array(id).optional().describe("Ids or names") : id.describe("Id or name"),
  ]);
  return Object.fromEntries(entries);
}

function purchaseAt(shop: Vendor): WriteOperation {
  const { cloud, machines } = shop;
  const { title, since } = CLOUDS[cloud];
  const purchase = create(rentedServers, {
    id: `create_${cloud}_server`,
    summary: `Rent a new machine at ${title} and add it to Coolify`,
    keywords: `buy order provision vps create_server ${cloud === "digitalocean" ? "droplet" : ""}`,
    route: `POST /servers/${cloud}`,
    since,
    billed: true,
    args: {
      ...TOKEN_ARGUMENT,
      set: { ...TOKEN_ARGUMENT.set, ...idArguments(shop), private_key_uuid: keyArgument },
    },
    async resolve(context, given) {
      const args = { ...given, ...(await resolveAccount(context, cloud, given)) };
      const machine = await findMachine(context, shop, args);
      const ids = await resolveIds(context, shop, args, machine);
      return { ...args, ...ids, ...(await resolveKey(context, args)), machine };
    },
    wanted: (body) => pick(body, ["name"]),
    assess: async (context, args) => ({
      title: `rent ${args[machines.argument]} in ${args[machines.place]} at ${title}${args.name ? ` as "${args.name}"` : ""}`,
      price: await priceOf(context, shop, args),
      warnings: dropEmpty(shop.warnings(args)),
      irreversible: `Coolify cannot delete the machine. It is billed until it is deleted at ${title}.`,
    }),
    outcome: (context, row) => ({
      message: "Validate it once it has started.",
      data: pick(row, ["ip"]),
      next: suggestValidation(context, row),
    }),
  });

  return {
    ...purchase,
    async check(context, sent) {
      const check = await purchase.check(context, sent);
      if (check.status !== "untouched") return check;
      // Coolify buys first and records afterwards, so a missing record does not show that nothing was bought.
      const message = `Coolify has no new server, but the machine may have been bought. Look for it at ${title}.`;
      return { status: "unavailable", message };
    },
  };
}

export const purchaseOperations = VENDORS.map(purchaseAt);
