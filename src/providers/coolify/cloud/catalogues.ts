import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { requireVersion } from "../api/version.ts";
import { read } from "../builders/read.ts";
import { callRoute, type Endpoint, records } from "../builders/request.ts";
import { type Cloud, resolveToken, TOKEN_ARGUMENT } from "./tokens.ts";

export const CLOUDS: Record<Cloud, { title: string; since?: string }> = {
  hetzner: { title: "Hetzner" },
  digitalocean: { title: "DigitalOcean", since: "4.2.0" },
  vultr: { title: "Vultr", since: "4.2.0" },
};

/** A provider's own list, which Coolify fetches with a stored token and passes on. */
interface Catalogue {
  /** Completes "List the <provider> …". */
  what: string;
  keywords: string;
  columns: string;
  since?: string;
  /** Adds the columns that a row has only in nested form. */
  flatten?(row: JsonObject): JsonObject;
}

const monthlyPrices = z.array(
  z.object({ location: z.string(), price_monthly: z.object({ gross: z.string() }) }),
);

function withMonthlyPrices(row: JsonObject): JsonObject {
  const prices = monthlyPrices.safeParse(row.prices).data;
  const parts = prices?.map(({ location, price_monthly }) => `${location} ${Number(price_monthly.gross)}`);
  return { ...row, monthly_gross: parts?.join(", ") };
}

const PLACES = { what: "places where a server can be rented", keywords: "datacenter region list_locations" };
const MACHINES = { what: "machine sizes, with prices", keywords: "cost cpu ram plans list_server_types" };
const SYSTEMS = { what: "operating systems for a new server", keywords: "ubuntu debian list_images" };
const KEYS = { what: "account's SSH keys", keywords: "list_ssh_keys" };

const CATALOGUES: Record<Cloud, Record<string, Catalogue>> = {
  hetzner: {
    locations: { ...PLACES, columns: "name city country" },
    "server-types": {
      ...MACHINES,
      columns: "name cores memory disk architecture monthly_gross",
      flatten: withMonthlyPrices,
    },
    images: { ...SYSTEMS, columns: "id name architecture" },
    "ssh-keys": { ...KEYS, columns: "id name fingerprint" },
    firewalls: { what: "firewalls for a new server", keywords: "", columns: "id name", since: "4.2.0" },
    networks: {
      what: "private networks for a new server",
      keywords: "",
      columns: "id name ip_range",
      since: "4.2.0",
    },
  },
  digitalocean: {
    regions: { ...PLACES, columns: "slug name available" },
    sizes: { ...MACHINES, columns: "slug vcpus memory disk price_monthly" },
    images: { ...SYSTEMS, columns: "id slug distribution name" },
    "ssh-keys": { ...KEYS, columns: "id name fingerprint" },
  },
  vultr: {
    regions: { ...PLACES, columns: "id city country" },
    plans: { ...MACHINES, columns: "id vcpu_count ram disk monthly_cost" },
    os: { ...SYSTEMS, columns: "id name arch" },
    "ssh-keys": { ...KEYS, columns: "id name" },
  },
};

function endpointOf(cloud: Cloud, name: string): Endpoint {
  return { route: `GET /${cloud}/${name}`, since: CATALOGUES[cloud][name]?.since ?? CLOUDS[cloud].since };
}

export function readCatalogue(
  context: Context,
  cloud: Cloud,
  name: string,
  args: JsonObject,
): Promise<JsonObject[]> {
  return callRoute(context, endpointOf(cloud, name), pick(args, ["cloud_provider_token_uuid"]), records);
}

/** An old Coolify can hold no token of a newer provider, and "add a token" would be the wrong advice there. */
export async function resolveAccount(context: Context, cloud: Cloud, args: JsonObject) {
  const { title, since } = CLOUDS[cloud];
  if (since) await requireVersion(context, since, title);
  return resolveToken(context, cloud, args);
}

function operationsOf(cloud: Cloud) {
  return Object.entries(CATALOGUES[cloud]).map(([name, { what, keywords, columns, flatten }]) =>
    read({
      ...endpointOf(cloud, name),
      id: `list_${cloud}_${name.replace("-", "_")}`,
      summary: `List, through Coolify's cloud token, the ${CLOUDS[cloud].title} ${what}`,
      keywords,
      args: TOKEN_ARGUMENT,
      resolve: (context, args) => resolveAccount(context, cloud, args),
      fetch: async (context, args) =>
        (await readCatalogue(context, cloud, name, args)).map((row) => flatten?.(row) ?? row),
      columns: columns.split(" "),
    }),
  );
}

export const catalogueOperations = (["hetzner", "digitalocean", "vultr"] as const).flatMap(operationsOf);
