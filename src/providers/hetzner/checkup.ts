import * as z from "zod";
import type { Checkup } from "../../catalog/checkup.ts";
import type { Context } from "../../catalog/context.ts";
import { fetchMember, routeOf } from "./api/requests.ts";

/** The API has one version, and no route tells a token's permission. */
export async function checkup(context: Context): Promise<Checkup> {
  const list = context.connection.onlySurface ? "storage_box_types" : "locations";
  await fetchMember(context, routeOf(`list_${list}`), { per_page: 1 }, list, z.array(z.unknown()));
  return { rights: "read; write shows only in use" };
}
