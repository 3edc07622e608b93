import type { Checkup } from "../../catalog/checkup.ts";
import type { Context } from "../../catalog/context.ts";
import { anyRecord, getList } from "./api/replies.ts";

/** One request only, since failed logins block this address. */
export async function checkup(context: Context): Promise<Checkup> {
  await getList(context, "/server", {}, anyRecord);
  return { rights: "the whole account, as Robot has no read-only user" };
}
