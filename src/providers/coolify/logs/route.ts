import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { checkedId } from "../api/ids.ts";
import { type Workload, workloadPath } from "../api/workloads.ts";

type LogRoute = ReturnType<typeof workloadPath>;

const reply = z.object({ logs: z.string().nullable() });

export async function requestLog({ http }: Context, route: LogRoute, lines: number): Promise<string> {
  return (await http.json({ method: "GET", ...route, query: { lines } }, reply)).logs ?? "";
}

/** The service's own log route misses a container whose name is not a slug, such as `actual_server`. */
export function containerLogRoute(service: Workload, { uuid }: { uuid: string }): LogRoute {
  const id = checkedId("container", uuid);
  return service.databases?.some((database) => database.uuid === uuid)
    ? workloadPath("service", service.uuid, "/databases/{database_uuid}/logs", { database_uuid: id })
    : workloadPath("service", service.uuid, "/applications/{app_uuid}/logs", { app_uuid: id });
}
