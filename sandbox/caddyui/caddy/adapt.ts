import type { Server } from "../model/server.ts";
import { objectAt, records } from "./inspect.ts";
import { linkTo, reasonOf } from "./link.ts";

export type Adapted = { json_data: string; listen: string } | { error: string };

/** What a raw route's Caddyfile text comes to. A Caddy that is down gets the blame of a rejection too. */
export async function adaptRawRoute(server: Server | undefined, text: string): Promise<Adapted> {
  try {
    const config = await linkTo(server).adapt(text);
    const servers = records(Object.values(objectAt(config, "apps", "http", "servers")));
    const routes = servers.flatMap((each) => records(each.routes));
    const ports = servers.flatMap((each) => each.listen).filter((port) => port !== ":80" && port !== ":443");
    return { json_data: JSON.stringify(routes.length === 1 ? routes[0] : routes), listen: ports.join(", ") };
  } catch (error) {
    return { error: `Caddyfile rejected by Caddy: ${reasonOf(error)}` };
  }
}
