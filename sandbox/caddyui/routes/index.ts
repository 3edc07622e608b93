import type { Route } from "../http/context.ts";
import { certificateRoutes } from "./certificates.ts";
import { deployStatusRoutes } from "./deploy-status.ts";
import { healthRoutes } from "./health.ts";
import { instanceRoutes } from "./instance.ts";
import { managedStatusRoute } from "./managed-status.ts";
import { preflightRoutes } from "./preflight.ts";
import { proxyHostRoutes } from "./proxy-hosts.ts";
import { rawRouteRoutes } from "./raw-routes.ts";
import { redirectionRoutes } from "./redirections.ts";
import { serverRoutes } from "./servers.ts";

export const ROUTES: readonly Route[] = [
  ...serverRoutes,
  ...proxyHostRoutes,
  ...redirectionRoutes,
  ...rawRouteRoutes,
  ...certificateRoutes,
  ...instanceRoutes,
  ...healthRoutes,
  ...preflightRoutes,
  ...deployStatusRoutes,
  managedStatusRoute,
];
