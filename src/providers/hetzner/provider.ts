import type { Provider } from "../../provider-api/provider.ts";
import { toResourceKind } from "./api/resource-kind.ts";
import { itemRoute, type ResourceType } from "./api/resource-type.ts";
import { dialect } from "./dialect.ts";
import { pointName } from "./dns/point.ts";
import { recordSets } from "./dns/record-set.ts";
import { recordOperations } from "./dns/records.ts";
import { zones } from "./dns/zone-row.ts";
import { zoneOperations } from "./dns/zones.ts";
import { healthCheck } from "./health-check.ts";
import { productOperations } from "./products.ts";
import { readPriceList, reportHooks } from "./report-hooks.ts";
import { addressOperations, floatingIps } from "./resources/addresses.ts";
import { certificates, credentialOperations, sshKeys } from "./resources/credentials.ts";
import { firewallRuleOperations } from "./resources/firewall-rules.ts";
import { firewallOperations } from "./resources/firewalls.ts";
import { imageOperations, images } from "./resources/images.ts";
import { loadBalancerRoutingOperations } from "./resources/load-balancer-routing.ts";
import { loadBalancerOperations } from "./resources/load-balancers.ts";
import { firewalls, loadBalancers, networks } from "./resources/network-rows.ts";
import { networkOperations } from "./resources/networks.ts";
import { primaryIps } from "./resources/primary-ip-row.ts";
import { serverAccessOperations } from "./resources/server-access.ts";
import { placementGroups, serverPlacementOperations } from "./resources/server-placement.ts";
import { serverPowerOperations } from "./resources/server-power.ts";
import { servers } from "./resources/server-row.ts";
import { serverOperations } from "./resources/servers.ts";
import { boxSnapshots, storageBoxChildOperations, subaccounts } from "./resources/storage-box-children.ts";
import { storageBoxes, storageBoxOperations } from "./resources/storage-boxes.ts";
import { volumeOperations, volumes } from "./resources/volumes.ts";
import { roles } from "./roles.ts";
import { setLabels } from "./set-labels.ts";

const SECRET_FIELDS = ["root_password", "password", "wss_url", "tsig_key", "private_key", "user_data"];

/** A project has 3,600 requests an hour for all its API clients, and listing everything takes about twenty. */
const CACHE_MS = 60_000;

const resourceTypes: ResourceType[] = [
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
  ...storageBoxChildOperations,
  ...productOperations,
];

/** The provider for a whole project or, with `surface`, only for its Storage Boxes. */
export function providerFor(surface: string | undefined): Provider {
  const available = resourceTypes.filter(
    (resourceType) => !surface || itemRoute(resourceType).surface === surface,
  );
  return {
    healthCheck,
    dialect,
    // A label called "password" is not a secret.
    isSecretField: (path) => SECRET_FIELDS.includes(String(path.at(-1))) && path.at(-2) !== "labels",
    cacheMs: CACHE_MS,
    kinds: available.map(toResourceKind),
    roles,
    reportHooks,
    prices: { operation: "hetzner.get_pricing", read: readPriceList },
    operations: [
      ...operations.filter(({ path }) => !surface || path.startsWith("/storage_box")),
      setLabels(available),
    ],
  };
}
