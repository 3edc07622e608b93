import type { Context } from "../../provider-api/context.ts";
import type { HealthCheck } from "../../provider-api/health-check.ts";
import { readConfig } from "./api/admin-api.ts";

/** The admin API has neither a version nor rights of its own. */
export async function healthCheck(context: Context): Promise<HealthCheck> {
  const { etag } = await readConfig(context);
  if (etag) return {};
  const fix =
    "Writes need an Etag. Caddy 2.6 sends it as a trailer, which some proxies drop: connect directly, or upgrade.";
  return { rights: "read only, for want of an Etag", limit: { capability: "read", fix } };
}
