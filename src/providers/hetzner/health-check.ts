import * as z from "zod";
import type { Context } from "../../provider-api/context.ts";
import type { HealthCheck } from "../../provider-api/health-check.ts";
import { fetchMember, routeOf } from "./api/requests.ts";

/** The API has only one version, and no route reports a token's permissions. */
export async function healthCheck(context: Context): Promise<HealthCheck> {
  const list = context.connection.onlySurface ? "storage_box_types" : "locations";
  await fetchMember(context, routeOf(`list_${list}`), { per_page: 1 }, list, z.array(z.unknown()));
  return { rights: "read; write shows only in use" };
}
