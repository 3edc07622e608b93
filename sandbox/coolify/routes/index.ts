import type { Route } from "../http/route.ts";
import { applicationCreateRoutes } from "./application-create.ts";
import { applicationRoutes } from "./applications.ts";
import { backupRoutes } from "./backups.ts";
import { databaseWriteRoutes } from "./database-writes.ts";
import { databaseRoutes } from "./databases.ts";
import { deletionRoutes } from "./deletion.ts";
import { deployRoutes } from "./deploy.ts";
import { deploymentRoutes } from "./deployments.ts";
import { envRoutes } from "./envs.ts";
import { projectRoutes } from "./projects.ts";
import { serverRoutes } from "./servers.ts";
import { serviceWriteRoutes } from "./service-writes.ts";
import { serviceRoutes } from "./services.ts";
import { systemRoutes } from "./system.ts";
import { tagRoutes } from "./tags.ts";

export const routes: Route[] = [
  ...systemRoutes,
  ...applicationRoutes,
  ...applicationCreateRoutes,
  ...envRoutes,
  ...databaseRoutes,
  ...backupRoutes,
  ...serviceRoutes,
  ...serverRoutes,
  ...projectRoutes,
  ...deployRoutes,
  ...deploymentRoutes,
  ...tagRoutes,
  ...deletionRoutes,
  ...databaseWriteRoutes,
  ...serviceWriteRoutes,
];
