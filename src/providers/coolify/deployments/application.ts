import * as z from "zod";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import { requestDeploy, requestDeployment } from "../api/deploy-requests.ts";
import { idArgument } from "../api/ids.ts";
import { isLater } from "../api/shapes.ts";
import { ifReadable } from "../api/tolerate.ts";
import { UNREADABLE } from "../api/watch.ts";
import { readWorkload, routeOf, workloadPath } from "../api/workloads.ts";
import {
  confirmRunning,
  prepareTransition,
  readSnapshot,
  takeSnapshot,
  undoBy,
} from "../lifecycle/transition.ts";
import { findRequestedDeployment, followDeployment } from "./follow.ts";
import { keepRunningCommit, pinIfNeeded, readHistoryToLastRun, sendKeepingCommit } from "./keep-commit.ts";
import { judgeLoadedFile } from "./loaded-file.ts";
import { judgeForRollback, requireRollbackTarget, withRollbackSteps } from "./on-failure.ts";
import { type DeploymentState, type Progress, storedDeployment } from "./state.ts";
import { listImageTags, undoByRollback, withRollbackTarget } from "./undo.ts";
import { lastFinished, versionOf } from "./version.ts";

const uuid = idArgument("application");

export async function prepareDeployment(context: Context, verb: string, id: string, take?: number) {
  const row = await ifReadable(readWorkload(context, "application", id));
  const snapshot = await takeSnapshot(context, "application", id, row);
  const history = row ? await readHistoryToLastRun(context, id, take) : { recent: [], isComplete: false };
  const { recent } = history;
  const state: DeploymentState = {
    ...snapshot,
    newest: recent[0]?.id ?? 0,
    lastCommit: versionOf(lastFinished(recent), snapshot),
    changedMidway: recent.some(
      ({ status, created_at }) => status === "in_progress" && isLater(snapshot.updatedAt, created_at),
    ),
  };
  return { prepared: prepareTransition(context, verb, state, "running"), row, history };
}

export async function checkDeployment(
  context: Context,
  sent: Sent<unknown, DeploymentState, Progress>,
): Promise<Check<Progress>> {
  const { state, receipt } = sent;
  if (!state.state) {
    const skipped = receipt?.skipped
      ? "Coolify skipped the request, because an identical deployment is under way. "
      : "";
    return { ...UNREADABLE, message: skipped + UNREADABLE.message };
  }
  if (sent.delivery === "unneeded") return confirmRunning(context, state, sent);
  if (receipt) return followDeployment(context, state, receipt);
  const deployment = await findRequestedDeployment(context, state);
  if (deployment) return followDeployment(context, state, { deployment });
  return { status: "untouched", message: `"${state.name}" has no new deployment.` };
}

const deploy = defineWrite({
  id: "coolify.deploy_application",
  summary: "Build and deploy an application, then check that it stays up",
  keywords: "redeploy release ship rebuild",
  method: "POST",
  path: "/deploy",
  effect: "write",
  blockedByHalfDone: true,
  stored: storedDeployment,
  args: z.strictObject({
    uuid,
    force: z.boolean().optional().describe("Rebuild without the cache"),
    rollback_on_failure: z.boolean().optional().describe("Put the running version back if the new one fails"),
    rollback_version: z.string().optional().describe("Leave out: rollback_on_failure fills it in"),
    reload_compose_file: z
      .boolean()
      .optional()
      .describe("Although the file that Coolify last loaded has a fault"),
    for_variables: z
      .boolean()
      .optional()
      .describe("Apply changed variables or settings on the commit that runs"),
  }),
  async expand(context, args) {
    if (args.rollback_on_failure) return withRollbackSteps(context, args);
    if (!args.for_variables) return undefined;
    return pinIfNeeded(context, args.uuid, callTo("coolify.deploy_application", args), args.force);
  },
  async prepare(context, args) {
    const { prepared, row, history } = await prepareDeployment(context, "deploy", args.uuid);
    // An image is pulled, never built.
    const title =
      args.force && !prepared.state.image ? prepared.title.replace("deploy", "rebuild") : prepared.title;
    const plain = { ...prepared, title, state: { ...prepared.state, forVariables: args.for_variables } };
    const planned = args.for_variables
      ? await keepRunningCommit(context, plain, row, history, args.force)
      : plain;
    const judged = judgeLoadedFile(context, planned, row, args.reload_compose_file);
    const targeted = await withRollbackTarget(judged, () => listImageTags(context, args.uuid));
    return args.rollback_on_failure ? requireRollbackTarget(targeted, args.rollback_version) : targeted;
  },
  send: (context, args, state): Promise<Progress> =>
    sendKeepingCommit(context, state, () => requestDeploy(context, "application", args.uuid, args.force)),
  async check(context, sent) {
    const check = await checkDeployment(context, sent);
    return sent.state.rollsBackOnFailure ? judgeForRollback(context, sent.state, check) : check;
  },
  undo: undoByRollback,
});

const start = defineWrite({
  id: "coolify.start_application",
  summary: "Start a stopped application, on the commit that it last ran",
  method: "POST",
  path: routeOf("application", "/start"),
  effect: "write",
  blockedByHalfDone: true,
  stored: storedDeployment,
  conflictsWith: ["coolify.stop_application"],
  args: z.strictObject({ uuid }),
  async expand(context, args) {
    const steps = await pinIfNeeded(context, args.uuid, callTo("coolify.start_application", args));
    return steps && (await readSnapshot(context, "application", args.uuid)).state !== "running"
      ? steps
      : undefined;
  },
  async prepare(context, args) {
    const { prepared, row, history } = await prepareDeployment(context, "start", args.uuid);
    if (prepared.state.state === "running") return { ...prepared, unchanged: true };
    return judgeLoadedFile(context, await keepRunningCommit(context, prepared, row, history), row);
  },
  send: (context, args, state) =>
    sendKeepingCommit(context, state, () =>
      requestDeployment(context, workloadPath("application", args.uuid, "/start")),
    ),
  check: checkDeployment,
  undo: undoBy("stop", "running"),
});

const restart = defineWrite({
  id: "coolify.restart_application",
  summary: "Replace an application's containers, rebuilding only if Coolify must",
  keywords: "reboot bounce",
  method: "POST",
  path: routeOf("application", "/restart"),
  effect: "write",
  blockedByHalfDone: true,
  stored: storedDeployment,
  args: z.strictObject({ uuid }),
  expand: (context, args) => pinIfNeeded(context, args.uuid, callTo("coolify.restart_application", args)),
  async prepare(context, args) {
    const { prepared, row, history } = await prepareDeployment(context, "restart", args.uuid);
    const same = await keepRunningCommit(context, prepared, row, history);
    return { ...judgeLoadedFile(context, same, row), interrupts: true };
  },
  send: (context, args, state) =>
    sendKeepingCommit(context, state, () =>
      requestDeployment(context, workloadPath("application", args.uuid, "/restart")),
    ),
  check: checkDeployment,
});

export const applicationDeployments = [deploy, start, restart];
