import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import { isOverdue } from "../../../provider-kit/deadline.ts";
import { countAdditionalServers } from "../api/containers.ts";
import { type Deployment, isLive, readHistory } from "../api/deployments.ts";
import { JOB_TIMEOUT } from "../api/watch.ts";
import type { Workload } from "../api/workloads.ts";
import { causeOfFailure } from "./failure.ts";
import { checkPostCommand } from "./post-command.ts";

/** Extra rows to read, for deployments that others have requested since. */
const SPARE_ROWS = 10;

/**
 * Reports a problem on an application's additional servers. Each gets its own deployment after the first has finished.
 */
export async function checkAdditionalServers(
  context: Context,
  app: Workload,
  first: Deployment,
  since: number,
): Promise<Omit<Check, "receipt"> | undefined> {
  const expected = countAdditionalServers(app);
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
    return { status: "pending", message: `The application is still being deployed to ${serversOf(live)}.` };
  const failed = rows.filter((row) => row.status !== "finished");
  if (failed[0]) {
    const message = `The deployment to ${serversOf(failed)} did not finish, so the servers run different versions.`;
    return { status: "failed", message, ...(await causeOfFailure(context, failed[0], app.uuid)) };
  }
  for (const row of rows) {
    const fault = await checkPostCommand(context, app, row);
    // The check of the first server already reports the same `unavailable`.
    if (fault && fault.status !== "unavailable")
      return { ...fault, message: `On ${row.server_name}: ${fault.message}` };
  }
  if (rows.length >= expected) return undefined;
  return {
    status: isOverdue(context, since, JOB_TIMEOUT) ? "mismatch" : "pending",
    message: `Coolify has deployed it to ${rows.length} of its ${expected} additional servers.`,
  };
}
