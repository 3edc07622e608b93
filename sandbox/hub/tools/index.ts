import type { Build } from "../model/options.ts";
import { agentTools } from "./agents.ts";
import { APP_API_TOOL } from "./app-api.ts";
import { APP_TOOL_CALL } from "./app-tool-call.ts";
import { APP_TOOLS } from "./apps.ts";
import { BACKUP_TOOLS } from "./backups.ts";
import { CUSTOM_APP_TOOLS } from "./custom-apps.ts";
import { inferenceTools } from "./inference.ts";
import { INSTALL_TOOLS } from "./install.ts";
import { LIFECYCLE_TOOLS } from "./lifecycle.ts";
import { LINK_TOOLS } from "./links.ts";
import { NETWORK_TOOLS } from "./network.ts";
import { STORE_TOOLS } from "./stores.ts";
import { SYSTEM_TOOLS } from "./system.ts";
import type { Tool } from "./tool.ts";
import { USER_CONFIG_TOOLS } from "./user-config.ts";

export function builtInTools(build: Build): Tool[] {
  return [
    ...APP_TOOLS,
    ...INSTALL_TOOLS,
    ...LIFECYCLE_TOOLS,
    ...USER_CONFIG_TOOLS,
    ...BACKUP_TOOLS,
    ...STORE_TOOLS,
    ...CUSTOM_APP_TOOLS,
    ...SYSTEM_TOOLS,
    ...NETWORK_TOOLS,
    ...LINK_TOOLS,
    ...agentTools(build),
    APP_TOOL_CALL,
    APP_API_TOOL,
    ...inferenceTools(build),
  ];
}
