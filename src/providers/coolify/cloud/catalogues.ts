import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { requireVersion } from "../api/version.ts";
import type { OperationName } from "../builders/definition.ts";
import { read } from "../builders/read.ts";
import { callRoute, type RouteKey, records } from "../builders/request.ts";
import { CLOUD_NAMES, type Cloud, resolveToken, TOKEN_ARGUMENT, type TokenArgs } from "./tokens.ts";

export const CLOUDS: Record<Cloud, { title: string; since?: string }> = {
  hetzner: { title: "Hetzner" },
  digitalocean: { title: "DigitalOcean", since: "4.2.0" },
  vultr: { title: "Vultr", since: "4.2.0" },
};

export type CatalogueRoute = Extract<RouteKey, `GET /${Cloud}/${string}`>;

/** A cloud provider's list, which Coolify fetches with a stored token and passes on. */
interface Catalogue {
  id: OperationName<`list_${Cloud}_${string}`>;
  route: CatalogueRoute;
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
const FIREWALLS = { what: "firewalls for a new server", keywords: "", since: "4.2.0" };
const NETWORKS = { what: "private networks for a new server", keywords: "", since: "4.2.0" };

const CATALOGUES: Record<Cloud, Catalogue[]> = {
  hetzner: [
    {
      ...PLACES,
      id: "list_hetzner_locations",
      route: "GET /hetzner/locations",
      columns: "name city country",
    },
    {
      ...MACHINES,
      id: "list_hetzner_server_types",
      route: "GET /hetzner/server-types",
      columns: "name cores memory disk architecture monthly_gross",
      flatten: withMonthlyPrices,
    },
    { ...SYSTEMS, id: "list_hetzner_images", route: "GET /hetzner/images", columns: "id name architecture" },
    { ...KEYS, id: "list_hetzner_ssh_keys", route: "GET /hetzner/ssh-keys", columns: "id name fingerprint" },
    { ...FIREWALLS, id: "list_hetzner_firewalls", route: "GET /hetzner/firewalls", columns: "id name" },
    { ...NETWORKS, id: "list_hetzner_networks", route: "GET /hetzner/networks", columns: "id name ip_range" },
  ],
  digitalocean: [
    {
      ...PLACES,
      id: "list_digitalocean_regions",
      route: "GET /digitalocean/regions",
      columns: "slug name available",
    },
    {
      ...MACHINES,
      id: "list_digitalocean_sizes",
      route: "GET /digitalocean/sizes",
      columns: "slug vcpus memory disk price_monthly",
    },
    {
      ...SYSTEMS,
      id: "list_digitalocean_images",
      route: "GET /digitalocean/images",
      columns: "id slug distribution name",
    },
    {
      ...KEYS,
      id: "list_digitalocean_ssh_keys",
      route: "GET /digitalocean/ssh-keys",
      columns: "id name fingerprint",
    },
  ],
  vultr: [
    { ...PLACES, id: "list_vultr_regions", route: "GET /vultr/regions", columns: "id city country" },
    {
      ...MACHINES,
      id: "list_vultr_plans",
      route: "GET /vultr/plans",
      columns: "id vcpu_count ram disk monthly_cost",
    },
    { ...SYSTEMS, id: "list_vultr_os", route: "GET /vultr/os", columns: "id name arch" },
    { ...KEYS, id: "list_vultr_ssh_keys", route: "GET /vultr/ssh-keys", columns: "id name" },
  ],
};

export function readCatalogue(context: Context, cloud: Cloud, route: CatalogueRoute, args: TokenArgs) {
  const since =
    CATALOGUES[cloud].find((catalogue) => catalogue.route === route)?.since ?? CLOUDS[cloud].since;
  return callRoute(context, { route, since }, pick(args, ["cloud_provider_token_uuid"]), records);
}

/** Checks the version first: an old Coolify cannot store this provider's token, so "add a token" would be wrong advice. */
export async function resolveAccount(context: Context, cloud: Cloud, args: TokenArgs) {
  const { title, since } = CLOUDS[cloud];
  if (since) await requireVersion(context, since, title);
  return resolveToken(context, cloud, args);
}

function operationsOf(cloud: Cloud) {
  return CATALOGUES[cloud].map(({ id, route, what, keywords, columns, flatten }) =>
    read({
      id,
      route,
      summary: `List, through Coolify's cloud token, the ${CLOUDS[cloud].title} ${what}`,
      keywords,
      args: TOKEN_ARGUMENT,
      resolve: (context, args) => resolveAccount(context, cloud, args),
      fetch: async (context, args) =>
        (await readCatalogue(context, cloud, route, args)).map((row) => flatten?.(row) ?? row),
      columns: columns.split(" "),
    }),
  );
}

export const catalogueOperations = CLOUD_NAMES.flatMap(operationsOf);
