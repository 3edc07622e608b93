import { isRecord } from "../../kit/exchange.ts";
import type { App } from "../model/app-types.ts";
import { later, restartHub } from "../model/world.ts";
import { BOOLEAN, type Call, lastLines, NUMBER, STRING, type Tool, takes } from "./tool.ts";

function containersOf({ appName, appStoreSlug, compose, status }: App) {
  const services: unknown[] = Array.isArray(compose.services) ? compose.services : [];
  return services.filter(isRecord).map(({ name, image }) => ({
    name: `${appName}_${appStoreSlug}-${name}-1`,
    image,
    status: status === "running" ? "running" : "exited",
  }));
}

/** The reply gets out, and a step later the Hub is replaced. */
function performUpdate({ world, args }: Call) {
  const { appliance } = world.state;
  if (appliance.updateFails) return { success: false, message: "The new release could not be fetched." };
  const version = String(args.targetVersion ?? appliance.latestVersion);
  later(world, world.settings.stepMs, () => {
    appliance.version = version;
    restartHub(world);
  });
  return { success: true, message: `Updating to ${version}. The Hub will restart.` };
}

export const SYSTEM_TOOLS: Tool[] = [
  {
    name: "hub_system_load",
    description: "Reports the use of disk, processor and memory.",
    inputSchema: takes(),
    needs: "read",
    run: ({ world }) => world.state.appliance.load,
  },
  {
    name: "hub_get_hub_logs",
    description: "Returns the Hub's own latest log lines.",
    inputSchema: takes({}, { maxLines: NUMBER }),
    needs: "read",
    gate: "always",
    run: ({ world, args }) => lastLines(world.state.appliance.logs, args.maxLines),
  },
  {
    name: "hub_detect_services",
    description: "Lists the containers on the appliance.",
    inputSchema: takes(),
    needs: "read",
    run: ({ world }) => ({ services: world.state.apps.flatMap(containersOf) }),
  },
  {
    name: "hub_check_for_updates",
    description: "Compares the Hub's release with the newest.",
    inputSchema: takes(),
    needs: "read",
    run({ world }) {
      const { version, latestVersion } = world.state.appliance;
      const updateAvailable = latestVersion.localeCompare(version, "en", { numeric: true }) > 0;
      return { updateAvailable, currentVersion: version, latestVersion };
    },
  },
  {
    name: "hub_perform_update",
    description: "Replaces the Hub with another release.",
    inputSchema: takes({}, { targetVersion: STRING }),
    needs: "full",
    gate: "wide",
    run: performUpdate,
  },
  {
    name: "hub_get_auto_updates",
    description: "Says whether the Hub updates itself.",
    inputSchema: takes(),
    needs: "read",
    run: ({ world }) => ({ enabled: world.state.appliance.autoUpdates }),
  },
  {
    name: "hub_set_auto_updates",
    description: "Turns the Hub's automatic updates on or off.",
    inputSchema: takes({ enabled: BOOLEAN }),
    needs: "write",
    gate: "always",
    run({ world, args }) {
      world.state.appliance.autoUpdates = Boolean(args.enabled);
      return { enabled: world.state.appliance.autoUpdates };
    },
  },
];
