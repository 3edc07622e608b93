import type { App, BridgedTool, McpBlock } from "./app-types.ts";
import { OFFICIAL_STORE } from "./appliance.ts";
import { findApp } from "./apps.ts";
import type { World } from "./world.ts";

const BARE_FLAGS = ["-i", "--interactive", "--rm", "--init"];
const VALUED_FLAGS: Record<string, RegExp> = {
  "-e": /^\w+(=.*)?$/,
  "--env": /^\w+(=.*)?$/,
  "-p": /^\d+(:\d+)?(\/\w+)?$/,
  "--publish": /^\d+(:\d+)?(\/\w+)?$/,
};

/** An app that was given tools and no `mcp` block stands for one with a server in its container. */
export function hasServer({ info: { mcp }, agent }: App): boolean {
  if (!mcp) return agent.tools !== undefined;
  return Boolean(mcp.transport === "http" ? mcp.url : mcp.command);
}

export function bridgedName({ appName, appStoreSlug }: App, tool: string): string {
  return `${appName}_${appStoreSlug}__${tool}`;
}

/** The app and its server's tools. Throws the bridge's reason when there is no connection to be had. */
export function connect(world: World, urn: string): { app: App; tools: BridgedTool[] } {
  const app = findApp(world, urn);
  if (!app) throw new Error(`App ${urn} is not installed`);
  if (!hasServer(app)) throw new Error(`App ${urn} has no MCP server configured`);
  const hostArgv = hostArgvOf(app.info.mcp);
  if (!hostArgv && app.status !== "running") throw new Error(`App ${urn} is not running`);
  if (hostArgv && world.settings.launchPolicy && !mayLaunch(app, hostArgv)) {
    throw new Error(`Failed to reconnect to ${urn}: its launch command is not allowed`);
  }
  if (app.sim.bridge === "down") throw new Error(`Failed to reconnect to ${urn}: the server exited`);
  if (app.sim.bridge === "timeout") throw new Error(`MCP stdio timeout for ${urn}`);
  app.sim.cachedTools = app.agent.tools ?? [];
  return { app, tools: app.sim.cachedTools };
}

/** A failure is hidden behind the last list, or an empty one. */
export function visibleTools(world: World, app: App): BridgedTool[] {
  try {
    return connect(world, app.urn).tools;
  } catch {
    return app.sim.cachedTools ?? [];
  }
}

/** Set for a server in a container of its own, which works whether or not the app runs. */
function hostArgvOf(mcp: McpBlock | undefined): string[] | undefined {
  if (mcp?.transport !== "stdio") return undefined;
  const argv = [mcp.command ?? "", ...(mcp.args ?? [])];
  const launch = mcp.launch ?? (isDockerRun(argv) ? "host_docker" : "container_exec");
  return launch === "host_docker" ? argv : undefined;
}

function isDockerRun([command, verb]: string[]): boolean {
  return command === "docker" && verb === "run";
}

function mayLaunch(app: App, argv: string[]): boolean {
  return app.appStoreSlug === OFFICIAL_STORE && isDockerRun(argv) && hasSafeFlags(argv.slice(2));
}

function hasSafeFlags([flag, ...rest]: string[]): boolean {
  if (flag === undefined) return false;
  if (!flag.startsWith("-")) return true;
  if (BARE_FLAGS.includes(flag)) return hasSafeFlags(rest);
  return Boolean(VALUED_FLAGS[flag]?.test(rest[0] ?? "")) && hasSafeFlags(rest.slice(1));
}
