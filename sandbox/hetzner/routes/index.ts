import { actionRoutes } from "../http/history.ts";
import type { Route } from "../http/route.ts";
import { boxTypeRoutes, catalogueRoutes } from "./catalogue.ts";
import { certificateRoutes } from "./certificates.ts";
import { firewallRoutes } from "./firewalls.ts";
import { imageRoutes } from "./images.ts";
import { ipRoutes } from "./ips.ts";
import { loadBalancerRoutes } from "./load-balancers.ts";
import { networkRoutes } from "./networks.ts";
import { placementGroupRoutes } from "./placement-groups.ts";
import { rrsetRoutes } from "./rrsets.ts";
import { serverActionRoutes } from "./server-actions.ts";
import { createServerRoute } from "./server-create.ts";
import { serverRoutes } from "./servers.ts";
import { sshKeyRoutes } from "./ssh-keys.ts";
import { storageBoxPartRoutes } from "./storage-box-parts.ts";
import { storageBoxRoutes } from "./storage-boxes.ts";
import { volumeRoutes } from "./volumes.ts";
import { zoneRoutes } from "./zones.ts";

export const cloudRoutes: Route[] = [
  ...actionRoutes,
  ...catalogueRoutes,
  createServerRoute,
  ...serverRoutes,
  ...serverActionRoutes,
  ...imageRoutes,
  ...placementGroupRoutes,
  ...sshKeyRoutes,
  ...volumeRoutes,
  ...ipRoutes,
  ...networkRoutes,
  ...firewallRoutes,
  ...loadBalancerRoutes,
  ...certificateRoutes,
  ...zoneRoutes,
  ...rrsetRoutes,
];

export const accountRoutes: Route[] = [...boxTypeRoutes, ...storageBoxRoutes, ...storageBoxPartRoutes];
