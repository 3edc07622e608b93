import type { Context } from "../../provider-api/context.ts";
import type { HealthCheck } from "../../provider-api/health-check.ts";
import { anyRecord, getList } from "./api/replies.ts";

/** Makes only one request, since three failed logins block the caller's IP address. */
export async function healthCheck(context: Context): Promise<HealthCheck> {
  await getList(context, "/server", {}, anyRecord);
  return { rights: "the whole account, as Robot has no read-only user" };
}
