import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import { isOverdue } from "../../../provider-kit/deadline.ts";
import { type Deployment, isLive, readHistory } from "../api/deployments.ts";
import { JOB_TIMEOUT } from "../api/watch.ts";
import { isOnSwarm, type Workload } from "../api/workloads.ts";
import { causeOfFailure } from "./failure.ts";
import { checkPostCommand } from "./post-command.ts";

/** Room for deployments that others have requested since. */
const SPARE_ROWS = 10;

export function countFurtherServers(app: Workload): number {
  return isOnSwarm(app) ? 0 : (app.additional_networks_count ?? 0);
}

/** What is not well on the other servers, if anything. Each gets a deployment of its own once the first has finished. */
export async function checkFurtherServers(
  context: Context,
  app: Workload,
  first: Deployment,
  since: number,
): Promise<Omit<Check, "receipt"> | undefined> {
  const expected = countFurtherServers(app);
  if (expected === 0) return undefined;
  const { deployments } = await readHistory(context, app.uuid, expected + SPARE_ROWS);
  const later = deployments.filter(
    (row) => row.id > first.id && !row.pull_request_id && row.destination_id !== first.destination_id,
  );
  // Newest first, so the oldest of each destination is the one that stays in the map.
  const rows = [...new Map(later.map((row) => [row.destination_id, row])).values()];
  const serversOf = (some: Deployment[]) => some.map((row) => row.server_name).join(", ");

  const live = rows.filter(isLive);
  if (live.length > 0)
    return { status: "pending", message: `It is still being deployed to ${serversOf(live)}.` };
  const failed = rows.filter((row) => row.status !== "finished");
  if (failed[0]) {
    const message = `Its deployment to ${serversOf(failed)} did not finish, so its servers run different versions.`;
    return { status: "failed", message, ...(await causeOfFailure(context, failed[0], app.uuid)) };
  }
  for (const row of rows) {
    const fault = await checkPostCommand(context, app, row);
    // What cannot be known here cannot be known of the first server either, and is said there.
    if (fault && fault.status !== "unavailable")
      return { ...fault, message: `On ${row.server_name}: ${fault.message}` };
  }
  if (rows.length >= expected) return undefined;
  return {
    status: isOverdue(context, since, JOB_TIMEOUT) ? "mismatch" : "pending",
    message: `Coolify has deployed it to ${rows.length} of its ${expected} further servers.`,
  };
}
