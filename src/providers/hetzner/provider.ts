import type { Provider } from "../../catalog/provider.ts";
import { type Family, itemRoute } from "./api/family.ts";
import { kindOf } from "./api/kinds.ts";
import { catalogueOperations } from "./catalogue.ts";
import { checkup } from "./checkup.ts";
import { dialect } from "./dialect.ts";
import { pointName } from "./dns/point.ts";
import { recordSets } from "./dns/record-set.ts";
import { recordOperations } from "./dns/records.ts";
import { zones } from "./dns/zone-row.ts";
import { zoneOperations } from "./dns/zones.ts";
import { addressOperations, floatingIps } from "./families/addresses.ts";
import { certificates, credentialOperations, sshKeys } from "./families/credentials.ts";
import { firewallRuleOperations } from "./families/firewall-rules.ts";
import { firewallOperations } from "./families/firewalls.ts";
import { imageOperations, images } from "./families/images.ts";
import { loadBalancerRoutingOperations } from "./families/load-balancer-routing.ts";
import { loadBalancerOperations } from "./families/load-balancers.ts";
import { firewalls, loadBalancers, networks } from "./families/network-rows.ts";
import { networkOperations } from "./families/networks.ts";
import { primaryIps } from "./families/primary-ip-row.ts";
import { serverAccessOperations } from "./families/server-access.ts";
import { placementGroups, serverPlacementOperations } from "./families/server-placement.ts";
import { serverPowerOperations } from "./families/server-power.ts";
import { servers } from "./families/server-row.ts";
import { serverOperations } from "./families/servers.ts";
import { boxSnapshots, storageBoxPartOperations, subaccounts } from "./families/storage-box-parts.ts";
import { storageBoxes, storageBoxOperations } from "./families/storage-boxes.ts";
import { volumeOperations, volumes } from "./families/volumes.ts";
import { setLabels } from "./labels.ts";
import { roles } from "./roles.ts";
import { readTariff, upkeep } from "./upkeep.ts";

const SECRET_FIELDS = ["root_password", "password", "wss_url", "tsig_key", "private_key", "user_data"];

/** A project has 3,600 requests an hour for all its tools, and listing everything takes about twenty. */
const CACHE_MS = 60_000;

const families: Family[] = [
  servers,
  volumes,
  loadBalancers,
  firewalls,
  networks,
  floatingIps,
  primaryIps,
  images,
  certificates,
  sshKeys,
  placementGroups,
  zones,
  recordSets,
  storageBoxes,
  subaccounts,
  boxSnapshots,
];

const operations = [
  ...serverOperations,
  ...serverPowerOperations,
  ...serverAccessOperations,
  ...serverPlacementOperations,
  ...imageOperations,
  ...volumeOperations,
  ...addressOperations,
  ...firewallOperations,
  ...firewallRuleOperations,
  ...networkOperations,
  ...loadBalancerOperations,
  ...loadBalancerRoutingOperations,
  ...credentialOperations,
  ...zoneOperations,
  ...recordOperations,
  pointName,
  ...storageBoxOperations,
  ...storageBoxPartOperations,
  ...catalogueOperations,
];

/** All of a project, or with `surface` only its Storage Boxes. */
export function providerFor(surface: string | undefined): Provider {
  const reached = families.filter((family) => !surface || itemRoute(family).surface === surface);
  return {
    checkup,
    dialect,
    // A label may be called "password", and is no secret.
    isSecretField: (path) => SECRET_FIELDS.includes(String(path.at(-1))) && path.at(-2) !== "labels",
    cacheMs: CACHE_MS,
    kinds: reached.map(kindOf),
    roles,
    upkeep,
    prices: { operation: "hetzner.get_pricing", read: readTariff },
    operations: [
      ...operations.filter(({ path }) => !surface || path.startsWith("/storage_box")),
      setLabels(reached),
    ],
  };
}
