import type { App } from "../model/app-types.ts";
import { findListing, requireApp } from "../model/apps.ts";
import { coded } from "../model/errors.ts";
import { isLimitedNeighbour } from "../model/keys.ts";
import { type Call, OK, STRING, type Tool, takesApp, text, urnOf } from "./tool.ts";

const REACHES_HOST = /privileged:\s*true|(network_mode|pid):\s*["']?host|docker\.sock/;

function appOf(call: Call): App {
  return requireApp(call.world, urnOf(call));
}

function switchOverrides(enabled: boolean) {
  return (call: Call) => {
    appOf(call).userConfigEnabled = enabled;
    return OK;
  };
}

export const USER_CONFIG_TOOLS: Tool[] = [
  {
    name: "hub_get_user_config",
    description: "Returns an app's Compose and environment overrides.",
    inputSchema: takesApp(),
    needs: "read",
    action: "view",
    run(call) {
      const app = appOf(call);
      if (call.world.settings.withholdsSettings && isLimitedNeighbour(call.key, app.urn)) {
        throw coded("MCP_SETTING_VALUES_FULL_REQUIRED");
      }
      return { ...app.userConfig, isEnabled: app.userConfigEnabled };
    },
  },
  {
    name: "hub_update_user_config",
    description: "Overwrites both override files of an app.",
    inputSchema: takesApp({ dockerCompose: STRING, appEnv: STRING }),
    needs: "full",
    action: "configure",
    run(call) {
      const app = appOf(call);
      const dockerCompose = text(call.args.dockerCompose);
      if (call.world.settings.checksOverrides && REACHES_HOST.test(dockerCompose)) {
        throw coded("COMPOSE_OVERRIDE_NOT_ALLOWED");
      }
      app.userConfig = { dockerCompose, appEnv: text(call.args.appEnv) };
      return OK;
    },
  },
  {
    name: "hub_enable_user_config",
    description: "Makes an app use its overrides.",
    inputSchema: takesApp(),
    needs: "write",
    action: "configure",
    run: switchOverrides(true),
  },
  {
    name: "hub_disable_user_config",
    description: "Makes an app ignore its overrides.",
    inputSchema: takesApp(),
    needs: "write",
    action: "configure",
    run: switchOverrides(false),
  },
  {
    name: "hub_ignore_app_version",
    description: "Stops offering the store's current release of an app.",
    inputSchema: takesApp(),
    needs: "write",
    action: "configure",
    run(call) {
      const app = appOf(call);
      app.ignoredVersion = (findListing(call.world, app.urn) ?? app).info.cihub_app_version;
    },
  },
  {
    name: "hub_unignore_app_version",
    description: "Offers an ignored release again.",
    inputSchema: takesApp(),
    needs: "write",
    action: "configure",
    run(call) {
      appOf(call).ignoredVersion = null;
    },
  },
];
