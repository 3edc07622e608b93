import { isAbsolute } from "node:path";
import { ConfigError, type Environment, type EnvironmentConnection } from "../../config/types.ts";

export function fromEnvironment(env: Environment): EnvironmentConnection[] {
  const { CADDY_ADMIN_URL: url, STACKHAND_CADDYFILE: path, STACKHAND_CADDY_PERSIST: persist } = env;
  if (!url) return [];
  if (persist !== undefined && persist !== "resume")
    throw new ConfigError('STACKHAND_CADDY_PERSIST must be "resume", or not be set.');
  if (path && persist) {
    throw new ConfigError(
      "STACKHAND_CADDY_PERSIST says that Caddy ignores its Caddyfile, and STACKHAND_CADDYFILE that it starts from it. Remove one.",
    );
  }
  if (path && !isAbsolute(path))
    throw new ConfigError("STACKHAND_CADDYFILE must be an absolute path, such as /etc/caddy/Caddyfile.");
  const caddyfile = path ? { path } : undefined;
  return [{ name: "caddy", url, urlVariable: "CADDY_ADMIN_URL", caddyfile, persist }];
}
