import type { Operation } from "../../../provider-api/operation.ts";
import { cleanupOperations } from "./cleanup.ts";
import { destinationOperations } from "./destinations.ts";
import { gitAppOperations } from "./git-apps.ts";
import { instanceOperations } from "./instance.ts";
import { keyOperations } from "./keys.ts";
import { monitoringOperations } from "./monitoring.ts";
import { notificationOperations } from "./notifications.ts";
import { projectOperations } from "./projects.ts";
import { proxyOperations } from "./proxy.ts";
import { s3Operations } from "./s3-storages.ts";
import { serverOperations } from "./servers.ts";
import { sharedVariableOperations } from "./shared-variables.ts";
import { teamOperations } from "./teams.ts";
import { tunnelOperations } from "./tunnel.ts";

/** The operations for servers, projects, credentials and the Coolify instance itself. */
export const platformOperations: Operation[] = [
  ...serverOperations,
  ...proxyOperations,
  ...cleanupOperations,
  ...monitoringOperations,
  ...tunnelOperations,
  ...destinationOperations,
  ...projectOperations,
  ...sharedVariableOperations,
  ...keyOperations,
  ...teamOperations,
  ...s3Operations,
  ...notificationOperations,
  ...gitAppOperations,
  ...instanceOperations,
];
