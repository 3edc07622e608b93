import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { checkedId } from "./ids.ts";
import { keepNamesReadable } from "./public-names.ts";
import { flag, listOf, text } from "./shapes.ts";

export const server = z.looseObject({
  uuid: z.string(),
  name: z.string(),
  ip: z.string(),
  port: z.coerce.number().optional().catch(undefined),
  is_coolify_host: flag,
  settings: z.looseObject({
    is_reachable: flag,
    is_usable: flag,
    is_build_server: flag,
    server_timezone: text,
  }),
  /** Missing in the list of servers. PHP sends an empty object as `[]`. */
  proxy: z.looseObject({ type: text, status: text }).optional().catch({}),
});
export type Server = z.infer<typeof server>;

export async function listServers(context: Context): Promise<Server[]> {
  return keepNamesReadable(
    context,
    await context.http.json({ method: "GET", path: "/servers" }, listOf(server)),
  );
}

export async function readServer(context: Context, uuid: string): Promise<Server> {
  const params = { uuid: checkedId("server", uuid) };
  return keepNamesReadable(
    context,
    await context.http.json({ method: "GET", path: "/servers/{uuid}", params }, server),
  );
}
