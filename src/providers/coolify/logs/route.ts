import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { checkedId } from "../api/ids.ts";
import { type Workload, workloadPath } from "../api/workloads.ts";

type LogRoute = ReturnType<typeof workloadPath> & { query?: { sub_service_name: string } };

const SLUG = /^[a-z\d]+(?:-[a-z\d]+)*$/;

const reply = z.object({ logs: z.string().nullable() });

/** Coolify before 4.2 ignores `timestamps`. */
export async function requestLog(
  { http }: Context,
  route: LogRoute,
  lines: number,
  timestamps = false,
): Promise<string> {
  const query = { ...route.query, lines, show_timestamps: timestamps ? 1 : undefined };
  return (await http.json({ method: "GET", ...route, query }, reply)).logs ?? "";
}

/** Only the service's own log route has timestamps, but it misses a container whose name is not a slug, such as `actual_server`. */
export function containerLogRoute(
  service: Workload,
  { uuid, name = "" }: { uuid: string; name?: string },
  timestamps = false,
): LogRoute {
  if (timestamps && SLUG.test(name))
    return { ...workloadPath("service", service.uuid, "/logs"), query: { sub_service_name: name } };
  const id = checkedId("container", uuid);
  return service.databases?.some((database) => database.uuid === uuid)
    ? workloadPath("service", service.uuid, "/databases/{database_uuid}/logs", { database_uuid: id })
    : workloadPath("service", service.uuid, "/applications/{app_uuid}/logs", { app_uuid: id });
}
