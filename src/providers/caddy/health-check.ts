import type { Context } from "../../provider-api/context.ts";
import type { HealthCheck } from "../../provider-api/health-check.ts";
import { readConfig } from "./api/admin-api.ts";
import { checkPersistence } from "./writes/persistence/doctor.ts";

/** The admin API reports no version and has no permissions. */
export async function healthCheck(context: Context): Promise<HealthCheck> {
  const { config, etag } = await readConfig(context);
  if (etag) return checkPersistence(context, config);
  const fix =
    "Writes need an Etag. Caddy 2.6 sends it as a trailer, which some proxies drop: connect directly, or upgrade.";
  return { rights: "read only, because Caddy sent no Etag", limit: { capability: "read", fix } };
}
