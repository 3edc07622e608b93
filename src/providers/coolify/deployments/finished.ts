import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import { COMMIT } from "../api/deployments.ts";
import { isLater } from "../api/shapes.ts";
import { statusOf } from "../api/status.ts";
import { imageOf, type Workload } from "../api/workloads.ts";
import { checkRunning } from "../lifecycle/running.ts";
import type { Baseline, Progress } from "./state.ts";
import { suggestRollback } from "./undo.ts";
import { shortCommit } from "./version.ts";

export const WORST_FIRST = ["pending", "failed", "mismatch", "unavailable", "confirmed"] as const;

/** Checks an application once after its deployment has finished, and sums up all findings. */
export async function checkFinished(
  context: Context,
  app: Baseline,
  row: Workload,
  progress: Progress,
): Promise<Check<Progress>> {
  const { commit, finishedAt: since = Date.now() } = progress;
  const renewed = progress.renewed || isRenewed(row, progress.finishedUpstream);
  // The identical deployment for which ours was skipped may have started its containers before ours was prepared.
  const containers = app.containers && progress.skipped ? { ...app.containers, starts: [] } : app.containers;
  const started = {
    kind: "application",
    row,
    since,
    wasUp: app.wasUp ?? true,
    containers,
    version: commit,
  } as const;
  const up = await checkRunning(context, started, { ...progress, renewed });

  const target = context.ref("application", app.uuid);
  const faults = [...(progress.faults ?? []), ...(progress.outdated ? [outdatedCheck(target)] : [])];
  const checks = [up, ...faults];
  const [worst = up] = WORST_FIRST.flatMap((status) => checks.filter((check) => check.status === status));
  const noun = imageOf(row) ? "tag" : "commit";
  const isVersion = noun === "tag" || COMMIT.test(app.lastCommit ?? "");
  const before = isVersion && app.lastCommit !== commit ? app.lastCommit : undefined;
  const sentences = [
    progress.skipped && "Coolify skipped this request, because an identical deployment was under way.",
    `The deployment finished${up.status === "failed" ? ", but" : ";"} ${up.message}`,
    up.status === "failed" && !app.rollsBackOnFailure && "No earlier version is serving in its place.",
    before && commit && `Its ${noun} went from ${shortCommit(before)} to ${shortCommit(commit)}.`,
    ...faults.map(({ message }) => message),
  ];
  const isDown = up.status === "failed" || up.status === "mismatch";
  const recovery = app.previous
    ? suggestRollback(target, app, commit)
    : [{ tool: "get", args: { target, view: "history" } }];
  const unchecked = checks.flatMap((check) => check.unchecked ?? []);
  return {
    // A version that is still not seen up at the timeout is rolled back too.
    status: isDown && app.rollsBackOnFailure ? "failed" : worst.status,
    reason: worst.reason,
    message: sentences.filter(Boolean).join(" "),
    receipt: { ...progress, ...up.receipt },
    data: {
      ...up.data,
      deployment: progress.deployment && context.ref("deployment", progress.deployment),
      [noun]: commit,
      [`previous_${noun}`]: before,
      ...faults.find((fault) => fault.data)?.data,
    },
    unchecked: unchecked.length > 0 ? unchecked : undefined,
    next: [...(worst.next ?? []), ...(isDown ? recovery : [])],
  };
}

/** Coolify refreshes the status as a deployment finishes, and stamps both to the second. */
function isRenewed(row: Workload, finished: string | undefined): boolean {
  // Coolify writes this status when a health check passes, just before the deployment ends.
  if (statusOf(row) === "running:unhealthy") return isLater(row.last_online_at, finished);
  return (
    Boolean(row.last_online_at && finished) && !isLater(finished?.replace(/\.\d+/, ""), row.last_online_at)
  );
}

function outdatedCheck(target: string): Omit<Check, "receipt"> {
  return {
    status: "mismatch",
    reason: "conflict",
    message:
      "That deployment predates the last change of settings or variables, and may lack it. Deploy again.",
    next: [{ tool: "deploy", args: { targets: [target] } }],
  };
}
