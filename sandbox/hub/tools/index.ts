import { APP_TOOLS } from "./apps.ts";
import { BACKUP_TOOLS } from "./backups.ts";
import { INSTALL_TOOLS } from "./install.ts";
import { LIFECYCLE_TOOLS } from "./lifecycle.ts";
import type { Tool } from "./tool.ts";

export function builtInTools(): Tool[] {
  return [...APP_TOOLS, ...INSTALL_TOOLS, ...LIFECYCLE_TOOLS, ...BACKUP_TOOLS];
}
