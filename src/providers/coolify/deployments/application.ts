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
import { at, readWorkload, routeOf } from "../api/workloads.ts";
import { confirmRunning, prepareTransition, readSubject, subjectOf, undoBy } from "../lifecycle/subject.ts";
import { findRequested, follow } from "./follow.ts";
import { judgeLoadedFile } from "./loaded-file.ts";
import { historyToLastRun, onSameCode, pinIfNeeded, sendKeeping } from "./same-code.ts";
import { type DeploymentState, type Progress, storedDeployment } from "./state.ts";
import { lastFinished, versionOf } from "./version.ts";
import { keptTags, rollBack, withWayBack } from "./way-back.ts";

const uuid = idArgument("application");

export async function prepareDeployment(context: Context, verb: string, id: string, take?: number) {
  const row = await ifReadable(readWorkload(context, "application", id));
  const subject = await subjectOf(context, "application", id, row);
  const history = row ? await historyToLastRun(context, id, take) : { recent: [], isWhole: false };
  const { recent } = history;
  const state: DeploymentState = {
    ...subject,
    newest: recent[0]?.id ?? 0,
    lastCommit: versionOf(lastFinished(recent), subject),
    changedMidway: recent.some(
      ({ status, created_at }) => status === "in_progress" && isLater(subject.updatedAt, created_at),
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
    const skipped = receipt?.skipped ? "Coolify skipped it for a like deployment that is under way. " : "";
    return { ...UNREADABLE, message: skipped + UNREADABLE.message };
  }
  if (sent.delivery === "unneeded") return confirmRunning(context, state, sent);
  if (receipt) return follow(context, state, receipt);
  const deployment = await findRequested(context, state);
  if (deployment) return follow(context, state, { deployment });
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
    reload_compose_file: z
      .boolean()
      .optional()
      .describe("Although the file that Coolify last loaded has a fault"),
    for_variables: z
      .boolean()
      .optional()
      .describe("Apply changed variables or settings on the commit that runs"),
  }),
  expand: async (context, args) =>
    args.for_variables
      ? pinIfNeeded(context, args.uuid, callTo("coolify.deploy_application", args), args.force)
      : undefined,
  async prepare(context, args) {
    const { prepared, row, history } = await prepareDeployment(context, "deploy", args.uuid);
    // An image is pulled, never built.
    const title =
      args.force && !prepared.state.image ? prepared.title.replace("deploy", "rebuild") : prepared.title;
    const own = { ...prepared, title, state: { ...prepared.state, forVariables: args.for_variables } };
    const whole = args.for_variables ? await onSameCode(context, own, row, history, args.force) : own;
    return withWayBack(judgeLoadedFile(context, whole, row, args.reload_compose_file), () =>
      keptTags(context, args.uuid),
    );
  },
  send: (context, args, state): Promise<Progress> =>
    sendKeeping(context, state, () => requestDeploy(context, "application", args.uuid, args.force)),
  check: checkDeployment,
  undo: rollBack,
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
    return steps && (await readSubject(context, "application", args.uuid)).state !== "running"
      ? steps
      : undefined;
  },
  async prepare(context, args) {
    const { prepared, row, history } = await prepareDeployment(context, "start", args.uuid);
    if (prepared.state.state === "running") return { ...prepared, unchanged: true };
    return judgeLoadedFile(context, await onSameCode(context, prepared, row, history), row);
  },
  send: (context, args, state) =>
    sendKeeping(context, state, () => requestDeployment(context, at("application", args.uuid, "/start"))),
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
    const same = await onSameCode(context, prepared, row, history);
    return { ...judgeLoadedFile(context, same, row), interrupts: true };
  },
  send: (context, args, state) =>
    sendKeeping(context, state, () => requestDeployment(context, at("application", args.uuid, "/restart"))),
  check: checkDeployment,
});

export const applicationDeployments = [deploy, start, restart];
