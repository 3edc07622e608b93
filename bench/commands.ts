import type { ServerCommand } from "./server.ts";

const NOWHERE = "http://127.0.0.1:1";

/** Every provider but the bridge, for what contacts no upstream. */
export const EVERY_PROVIDER = {
  COOLIFY_URL: NOWHERE,
  COOLIFY_TOKEN: "unused",
  HETZNER_TOKEN: "unused",
  HCLOUD_ENDPOINT: NOWHERE,
  HETZNER_ENDPOINT: NOWHERE,
  HETZNER_ROBOT_USER: "unused",
  HETZNER_ROBOT_PASSWORD: "unused",
  HETZNER_ROBOT_ENDPOINT: NOWHERE,
  CADDYUI_URL: NOWHERE,
  CADDYUI_TOKEN: "unused",
  CADDY_ADMIN_URL: NOWHERE,
  HUB_MCP_URL: NOWHERE,
  HUB_MCP_API_KEY: "unused",
  STACKHAND_DOCKER_HOST: "unix:///nonexistent/docker.sock",
};

export function stackhand(home: string, env: Record<string, string>, capability = "read"): ServerCommand {
  return {
    script: "dist/stackhand.js",
    args: ["mcp"],
    env: { HOME: home, STACKHAND_CAPABILITY: capability, ...env },
  };
}

export function peer(home: string, { url = NOWHERE, token = "unused" } = {}): ServerCommand {
  return {
    script: "node_modules/@masonator/coolify-mcp/dist/index.js",
    args: [],
    env: { HOME: home, COOLIFY_BASE_URL: url, COOLIFY_ACCESS_TOKEN: token },
  };
}
