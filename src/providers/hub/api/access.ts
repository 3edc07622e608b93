import type { Connection } from "../../../config/types.ts";

const NEEDS_FULL_KEY = new Set(
  `uninstall_app reset_app update_app update_all_apps stop_all_apps restart_all_apps update_user_config
   restore_app_backup delete_backup add_app_store update_app_store delete_app_store update_custom_app
   perform_update delete_link call_app_tool`.split(/\s+/),
);

/** Some releases hide these tools unless an owner or admin created the key. */
const NEEDS_ADMIN_KEY = new Set(
  `pull_app_stores get_hub_logs set_auto_updates pull_model load_model unload_model pin_model unpin_model
   set_cloud_provider perform_update add_app_store update_app_store delete_app_store`.split(/\s+/),
);

/** Stackhand treats these tools as writes, since they fetch the caller's URL. The Hub treats them as reads. */
const URL_FETCHING_TOOLS = new Set(["probe_domain", "check_url_availability"]);

export const KEY_ADVICE = "A person can create or change keys in the Hub, under Settings > Security.";

/** A Hub gives the same answer for a tool that it hides from a key as for one that it does not have. */
export function whyHidden({ name }: Connection, tool: string, mutates: boolean): string {
  const lowest = mutates && !URL_FETCHING_TOOLS.has(tool) ? "write" : "read";
  const capability = NEEDS_FULL_KEY.has(tool) ? "full" : lowest;
  const maker = NEEDS_ADMIN_KEY.has(tool) ? ", made by an owner or admin" : "";
  if (capability === "read" && !maker) return `The release of "${name}" has no tool hub_${tool}.`;
  return `The key of "${name}" does not see hub_${tool}, which needs a "${capability}" key${maker}.`;
}
