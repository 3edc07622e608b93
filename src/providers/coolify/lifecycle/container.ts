import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import { UpstreamProblem } from "../../../core/problem.ts";
import { at, containersOf, type Workload, type WorkloadKind } from "../api/workloads.ts";

/** Each costs Coolify a command on the server. */
const MOST_CONTAINERS_ASKED = 5;

const reply = z.object({ logs: z.string().nullable() });

/**
 * Whether a workload runs at this moment, or nothing if that cannot be told.
 * Its status is a stored value that lags, but the log route asks Docker, and refuses a container that does not run.
 */
export async function runsNow(context: Context, kind: WorkloadKind, row: Workload) {
  // The route sees only the first container of these, which may be a job that is meant to exit.
  if (row.build_pack === "dockercompose") return undefined;
  if (kind !== "service") return servesLog(context, kind, row.uuid);

  const containers = containersOf(row).filter((container) => !container.exclude_from_status);
  if (containers.length > MOST_CONTAINERS_ASKED) return undefined;
  const answers = await Promise.all(containers.map(({ name }) => servesLog(context, kind, row.uuid, name)));
  return new Set(answers).size === 1 ? answers[0] : undefined;
}

export async function servesLog({ http }: Context, kind: WorkloadKind, uuid: string, container?: string) {
  const query = { lines: 1, sub_service_name: container };
  try {
    await http.json({ method: "GET", ...at(kind, uuid, "/logs"), query }, reply);
    return true;
  } catch (error) {
    if (!(error instanceof UpstreamProblem)) throw error;
    return /is not running|Container not found/.test(error.message) ? false : undefined;
  }
}
