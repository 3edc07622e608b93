import type { Context } from "../../provider-api/context.ts";
import type { HealthCheck } from "../../provider-api/health-check.ts";
import { anyRecord, getList } from "./api/replies.ts";

/** One request only, since failed logins block this address. */
export async function healthCheck(context: Context): Promise<HealthCheck> {
  await getList(context, "/server", {}, anyRecord);
  return { rights: "the whole account, as Robot has no read-only user" };
}
