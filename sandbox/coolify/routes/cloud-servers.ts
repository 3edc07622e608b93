import { matching } from "../http/checks.ts";
import { flag, type Input, readBody, text } from "../http/input.ts";
import { byUuid, findPrivateKey } from "../http/lookup.ts";
import { created, invalid, ok, Refusal, refuse } from "../http/replies.ts";
import { type Call, type Route, read, write } from "../http/route.ts";
import { validateServer } from "../jobs/server.ts";
import { type CloudToken, PROVIDER_NAMES, PROVIDERS, type Provider, type Purchase } from "../model/cloud.ts";
import { CATALOGUES } from "../model/cloud-catalogues.ts";
import { addUnvalidatedServer } from "../model/server.ts";
import { cloudInit } from "./cloud-init.ts";

interface Shop {
  fields: Input;
  /** The required fields, each with the catalogue that its value must come from. */
  choices: Record<string, string>;
  idColumn: string;
  machineId(serial: number): number | string;
}

const FIELDS = {
  cloud_provider_token_uuid: "",
  cloud_provider_token_id: "",
  private_key_uuid: "",
  name: null,
  enable_ipv6: true,
  cloud_init_script: null,
  instant_validate: false,
};

const SHOPS: Record<Provider, Shop> = {
  hetzner: {
    fields: {
      location: "",
      server_type: "",
      image: 0,
      enable_ipv4: true,
      enable_backups: false,
      hetzner_ssh_key_ids: [],
      hetzner_firewall_ids: [],
      hetzner_network_ids: [],
    },
    choices: { location: "locations", server_type: "server-types", image: "images" },
    idColumn: "hetzner_server_id",
    machineId: (serial) => 60_000_000 + serial,
  },
  digitalocean: {
    fields: { region: "", size: "", image: "", monitoring: true, digitalocean_ssh_key_ids: [] },
    choices: { region: "regions", size: "sizes", image: "images" },
    idColumn: "digitalocean_droplet_id",
    machineId: (serial) => 400_000_000 + serial,
  },
  vultr: {
    fields: { region: "", plan: "", os_id: 0, disable_public_ipv4: false, vultr_ssh_key_ids: [] },
    choices: { region: "regions", plan: "plans", os_id: "os" },
    idColumn: "vultr_instance_id",
    machineId: (serial) => `00000000-0000-4000-8000-${String(serial).padStart(12, "0")}`,
  },
};

/** The older `_id` parameter also holds a uuid. */
function findToken({ state, input }: Call, provider: Provider): CloudToken {
  const uuid =
    input.cloud_provider_token_uuid ??
    input.cloud_provider_token_id ??
    invalid({ cloud_provider_token_uuid: ["The cloud provider token uuid field is required."] });
  const tokens = state.cloudTokens.filter((token) => token.provider === provider);
  return byUuid(tokens, uuid, `${PROVIDER_NAMES[provider]} cloud provider token not found.`);
}

function catalogue(call: Call, provider: Provider, name: string) {
  const { behaviour } = findToken(call, provider).sim;
  if (behaviour === "rejected" || behaviour === "rate_limited") {
    refuse(500, `Failed to fetch ${PROVIDER_NAMES[provider]} ${name.replace("-", " ")}.`);
  }
  return ok(CATALOGUES[provider][name]);
}

function readOrder(call: Call, provider: Provider): Input {
  const { fields, choices } = SHOPS[provider];
  // DigitalOcean's image is a slug or a number.
  const image = provider === "digitalocean" && typeof call.input.image === "number" ? { image: 0 } : {};
  return readBody(call, {
    fields: { ...FIELDS, ...fields, ...image },
    required: ["private_key_uuid", ...Object.keys(choices)],
    checks: { name: matching(/^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/i), cloud_init_script: cloudInit },
  });
}

function isOnOffer(provider: Provider, order: Input): boolean {
  return Object.entries(SHOPS[provider].choices).every(([field, list]) =>
    CATALOGUES[provider][list]?.some((row) =>
      [row.id, row.slug, row.name].map(text).includes(text(order[field])),
    ),
  );
}

/** Whatever the provider objects to, and whether or not it has sold a machine, the reply is the same 500. */
function buy(call: Call, provider: Provider) {
  const { idColumn, machineId } = SHOPS[provider];
  const order = readOrder(call, provider);
  const token = findToken(call, provider);
  const key = findPrivateKey(call, order.private_key_uuid);
  const { behaviour } = token.sim;
  const failure = `Failed to create ${PROVIDER_NAMES[provider]} server.`;
  if (behaviour === "rate_limited") {
    const body = { message: "Rate limit exceeded. Please try again later." };
    throw new Refusal({ status: 429, headers: { "retry-after": "60" }, body });
  }
  if (behaviour === "rejected" || !isOnOffer(provider, order)) refuse(500, failure);

  const serial = call.nextId("purchases");
  const name = text(order.name)?.toLowerCase() ?? `server-${call.random.id(8)}`;
  const purchase: Purchase = {
    provider,
    id: machineId(serial),
    name,
    ip: `198.51.100.${100 + serial}`,
    order,
  };
  call.state.purchases.push(purchase);
  if (behaviour === "fails_after_purchase") refuse(500, failure);

  const machine = { [idColumn]: purchase.id, ip: purchase.ip };
  const server = addUnvalidatedServer(call, {
    name,
    ...machine,
    private_key_id: key.id,
    cloud_provider_token_id: token.id,
  });
  if (flag(order.instant_validate)) validateServer(call, server);
  return created({ uuid: server.uuid, ...machine });
}

const isOld = ({ path }: Route) => path.includes("hetzner") && !/firewalls|networks/.test(path);

export const cloudServerRoutes: Route[] = PROVIDERS.flatMap((provider) => [
  ...Object.keys(CATALOGUES[provider]).map((name) =>
    read(`/${provider}/${name}`, (call) => catalogue(call, provider, name)),
  ),
  write("POST", `/servers/${provider}`, (call) => buy(call, provider)),
]).map((route) => (isOld(route) ? route : { ...route, since: "4.2.0" }));
