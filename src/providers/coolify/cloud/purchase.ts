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
import { type CatalogueRoute, CLOUDS, readCatalogue, resolveAccount } from "./catalogues.ts";
import { dropletPrice, hetznerPrice, type Pricer, type PurchaseArgs, vultrPrice } from "./prices.ts";
import { type Cloud, TOKEN_ARGUMENT } from "./tokens.ts";

interface Vendor {
  cloud: Cloud;
  /** The catalogue of machine sizes, the field that names a size, and the arguments for the size and the location. */
  machines: {
    catalogue: CatalogueRoute;
    label: string;
    argument: keyof PurchaseArgs;
    place: keyof PurchaseArgs;
  };
  price: Pricer;
  /** The arguments that take ids from a catalogue. Callers may pass names instead. */
  ids: { [Name in keyof PurchaseArgs]?: { catalogue: CatalogueRoute; many?: boolean } };
  warnings(args: PurchaseArgs): unknown[];
  /** Describes extra charges that only show in another catalogue. */
  surcharges?(context: Context, args: PurchaseArgs): Promise<string[]>;
}

const UNTAXED = "The provider lists prices without tax, so the gross price may be higher than shown.";

const VENDORS: Vendor[] = [
  {
    cloud: "hetzner",
    machines: {
      catalogue: "GET /hetzner/server-types",
      label: "name",
      argument: "server_type",
      place: "location",
    },
    price: hetznerPrice,
    ids: {
      image: { catalogue: "GET /hetzner/images" },
      hetzner_ssh_key_ids: { catalogue: "GET /hetzner/ssh-keys", many: true },
      hetzner_firewall_ids: { catalogue: "GET /hetzner/firewalls", many: true },
      hetzner_network_ids: { catalogue: "GET /hetzner/networks", many: true },
    },
    warnings: ({ enable_backups }) => [
      enable_backups && "Coolify does not report a failure to turn backups on. Check them at Hetzner.",
    ],
  },
  {
    cloud: "digitalocean",
    machines: { catalogue: "GET /digitalocean/sizes", label: "slug", argument: "size", place: "region" },
    price: dropletPrice,
    ids: { digitalocean_ssh_key_ids: { catalogue: "GET /digitalocean/ssh-keys", many: true } },
    warnings: () => [UNTAXED],
  },
  {
    cloud: "vultr",
    machines: { catalogue: "GET /vultr/plans", label: "id", argument: "plan", place: "region" },
    price: vultrPrice,
    ids: {
      os_id: { catalogue: "GET /vultr/os" },
      vultr_ssh_key_ids: { catalogue: "GET /vultr/ssh-keys", many: true },
    },
    warnings: () => [UNTAXED],
    async surcharges(context, args) {
      const system = (await readCatalogue(context, "vultr", "GET /vultr/os", args)).find(
        ({ id }) => String(id) === String(args.os_id),
      );
      const licensed = /windows/i.test(String(system?.name));
      return licensed ? ["Windows licence: billed on top, at a price that Coolify does not relay."] : [];
    },
  },
];

const rentedServers: ResourceType = {
  ...servers,
  fields: {
    name: { normalize: (name) => String(name).toLowerCase() },
    cloud_init_script: { danger: "The script runs as root on a server that Coolify will deploy to." },
  },
};

/** Returns undefined if the catalogue is unavailable. The price is then unknown, but the purchase is still possible. */
async function findMachine(context: Context, { cloud, machines }: Vendor, args: PurchaseArgs) {
  const { catalogue, label, argument } = machines;
  const rows = await undefinedOn(
    readCatalogue(context, cloud, catalogue, args),
    "upstream_error",
    "unexpected_response",
  );
  if (!rows?.length) return undefined;
  return chooseRow({ noun: argument.replace("_", " "), key: label, label }, rows, args[argument]);
}

async function resolveIds(
  context: Context,
  vendor: Vendor,
  args: JsonObject,
  machine: JsonObject | undefined,
) {
  const resolved: JsonObject = {};
  for (const [name, { catalogue, many }] of Object.entries(vendor.ids)) {
    if (args[name] === undefined) continue;
    const wanted = [args[name]].flat();
    const numeric = wanted.every((each) => /^\d+$/.test(String(each)));
    const rows = numeric ? [] : await readCatalogue(context, vendor.cloud, catalogue, args);
    // Hetzner has each image once for every architecture, under one name.
    const fitting = rows.filter(
      ({ architecture }) => !architecture || architecture === (machine?.architecture ?? architecture),
    );
    const resourceType = { noun: `entry in ${catalogue.split("/").at(-1)}`, key: "id" };
    const ids = wanted.map((each) => (numeric ? Number(each) : chooseRow(resourceType, fitting, each).id));
    resolved[name] = many ? ids : ids[0];
  }
  return resolved;
}

async function priceOf(
  context: Context,
  vendor: Vendor,
  machine: unknown,
  args: PurchaseArgs,
): Promise<Price> {
  const price = vendor.price(machine, args);
  const surcharges = (await vendor.surcharges?.(context, args)) ?? [];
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

function purchaseAt(vendor: Vendor): WriteOperation {
  const { cloud, machines } = vendor;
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
      set: { ...TOKEN_ARGUMENT.set, ...idArguments(vendor), private_key_uuid: keyArgument },
    },
    async resolve(context, given) {
      const args = { ...given, ...(await resolveAccount(context, cloud, given)) };
      const machine = await findMachine(context, vendor, args);
      const ids = await resolveIds(context, vendor, args, machine);
      return { ...args, ...ids, ...(await resolveKey(context, args)), machine };
    },
    wanted: (body) => pick(body, ["name"]),
    assess: async (context, args) => ({
      title: `rent ${args[machines.argument]} in ${args[machines.place]} at ${title}${args.name ? ` as "${args.name}"` : ""}`,
      price: await priceOf(context, vendor, args.machine, args),
      warnings: dropEmpty(vendor.warnings(args)),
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
