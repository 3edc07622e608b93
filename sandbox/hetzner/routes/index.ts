import { actionRoutes } from "../http/history.ts";
import type { Route } from "../http/route.ts";
import { boxTypeRoutes, catalogueRoutes } from "./catalogue.ts";
import { imageRoutes } from "./images.ts";
import { placementGroupRoutes } from "./placement-groups.ts";
import { serverActionRoutes } from "./server-actions.ts";
import { createServerRoute } from "./server-create.ts";
import { serverRoutes } from "./servers.ts";
import { sshKeyRoutes } from "./ssh-keys.ts";
import { volumeRoutes } from "./volumes.ts";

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
];

export const accountRoutes: Route[] = [...boxTypeRoutes];
