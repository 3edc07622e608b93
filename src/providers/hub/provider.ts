import type { Provider } from "../../provider-api/provider.ts";
import { isCredentialField } from "../../provider-kit/mcp/tool-operation.ts";
import { McpEndpoint } from "../../transport/mcp/endpoint.ts";
import { allAppsOperations } from "./apps/all-apps.ts";
import { callAppApi } from "./apps/app-api.ts";
import { agentOperations } from "./apps/app-tools.ts";
import { backupOperations } from "./apps/backups.ts";
import { updateAppConfig } from "./apps/configure.ts";
import { definitionOperations } from "./apps/definitions.ts";
import { installOperations } from "./apps/install.ts";
import { lifecycleOperations } from "./apps/lifecycle.ts";
import { overrideOperations } from "./apps/overrides.ts";
import { appReads } from "./apps/reads.ts";
import { appKind, FORM_SECRETS } from "./apps/resource.ts";
import { readCapacity } from "./capacity.ts";
import { dialect } from "./dialect.ts";
import { createDiscovery, withPermissionCheck } from "./discovery.ts";
import { healthCheck } from "./health-check.ts";
import { inferenceOperations } from "./inference.ts";
import { linkOperations } from "./links.ts";
import { reportHooks, roles } from "./roles.ts";
import { storeOperations } from "./stores.ts";
import { systemOperations } from "./system.ts";

const operations = [
  ...appReads,
  ...installOperations,
  updateAppConfig,
  ...lifecycleOperations,
  ...allAppsOperations,
  ...backupOperations,
  ...overrideOperations,
  ...definitionOperations,
  ...agentOperations,
  callAppApi,
  ...storeOperations,
  ...linkOperations,
  ...systemOperations,
  ...inferenceOperations,
].map(withPermissionCheck);

export const provider: Provider = {
  healthCheck,
  dialect,
  isSecretField: (path, owner) => path[0] === FORM_SECRETS || isCredentialField(path, owner),
  operations,
  kinds: [appKind],
  roles,
  reportHooks,
  capacity: { operation: "hub.system_load", read: readCapacity },
  openTools: ({ connection, client, redactor }) => new McpEndpoint(connection, client, redactor),
  discovery: createDiscovery(operations),
};
