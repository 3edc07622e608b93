import { Problem } from "../../../core/problem.ts";
import { callTo, type OperationArgs } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { SequenceCall } from "../../../provider-api/sequence.ts";
import type { Check, Prepared } from "../../../provider-api/write.ts";
import { readDeployment } from "../api/deployments.ts";
import { ifReadable } from "../api/tolerate.ts";
import { imageOf, readWorkload, type Workload } from "../api/workloads.ts";
import { extractErrorLines } from "../logs/excerpt.ts";
import { readRuntimeLog } from "../logs/runtime.ts";
import { causeOfFailure } from "./failure.ts";
import { readHistoryToLastRun } from "./keep-commit.ts";
import { deployImageTag, needsPin, whilePinned } from "./pin.ts";
import type { DeploymentState, Progress } from "./state.ts";
import { lastFinished, shortCommit, versionOf } from "./version.ts";

// A deployment with `rollback_on_failure`.

const LOG_LINES = 200;

/** The deployment, and then the steps that put the running version back if it fails. */
export async function withRollbackSteps(
  context: Context,
  args: OperationArgs["coolify.deploy_application"],
): Promise<SequenceCall[] | undefined> {
  if (args.for_variables) {
    throw new Problem(
      "invalid_arguments",
      "for_variables keeps the version that runs, so there is none to roll back to. Leave out rollback_on_failure.",
    );
  }
  const row = await ifReadable(readWorkload(context, "application", args.uuid));
  const history = row && (await readHistoryToLastRun(context, args.uuid));
  const version = history && versionOf(lastFinished(history.recent), { image: imageOf(row) });
  // `requireRollbackTarget` then refuses the deployment, with the reason.
  if (!version) return undefined;
  const rollback = rollbackSteps(context, row, version).map((call) => {
    const { git_commit_sha: pin, docker_registry_image_tag: tag } = call.args;
    const action = pin || tag ? `set ${pin ? "git_commit_sha" : "the tag"} of` : "roll back";
    const title = `if that fails, ${action} application ${row.name} to ${shortCommit(version)}`;
    const foreseen = call.foreseen ?? { title, target: context.ref("application", row.uuid) };
    return { ...call, foreseen, within: true, rollsBack: true };
  });
  return [callTo("coolify.deploy_application", { ...args, rollback_version: version }), ...rollback];
}

function rollbackSteps(context: Context, row: Workload, version: string): SequenceCall[] {
  if (imageOf(row)) return deployImageTag(row.uuid, version);
  const call = callTo("coolify.rollback_application", { uuid: row.uuid, commit: version });
  return needsPin(row) ? whilePinned(context, row, version, call) : [call];
}

/**
 * Refuses the deployment unless the version that runs is known to work, and can be deployed again. It must also be the
 * `planned` one, which the rollback's steps name: an earlier call of a batch may have deployed another.
 */
export function requireRollbackTarget(
  prepared: Prepared<DeploymentState>,
  planned: string | undefined,
): Prepared<DeploymentState> {
  const { state, irreversible, target } = prepared;
  if (state.previous && state.previous === planned)
    return { ...prepared, state: { ...state, rollsBackOnFailure: true } };
  const obstacle = state.previous
    ? {
        message: `"${state.name}" has been deployed since its rollback was planned. Make this call again, by itself.`,
        next: [{ tool: "deploy", args: { targets: [target], rollback_on_failure: true } }],
      }
    : {
        message: `"${state.name}" could not be rolled back. ${irreversible} Deploy it without rollback_on_failure.`,
        next: [{ tool: "deploy", args: { targets: [target] } }],
      };
  // Nothing irreversible is ever sent, even if a batch puts the refusal off.
  return { ...prepared, irreversible: undefined, obstacle: prepared.obstacle ?? obstacle };
}

/** Tells the engine whether a failed deployment needs its rollback, and leaves out what the rollback outdates. */
export async function judgeForRollback(
  context: Context,
  state: DeploymentState,
  check: Check<Progress>,
): Promise<Check<Progress>> {
  if (check.status !== "failed") return check;
  const { previous = "", image } = state;
  const version = `${image ? "tag" : "commit"} ${shortCommit(previous)}`;
  const wasNeverQueued = check.receipt?.abandoned && !check.receipt.deployment;
  if (wasNeverQueued || check.data?.previous_version_serves === true) {
    const setting = image ? ` The application is still set to the tag ${image.tag}.` : "";
    const message = `${check.message} Nothing was deployed again, since the ${version} never stopped serving.${setting}`;
    return { ...check, message, leftNothing: true };
  }
  const { status: _status, previous_version_serves: _serves, ...data } = check.data ?? {};
  const { deployment } = check.receipt ?? {};
  return {
    ...check,
    message: `${check.message} The version to roll back to is the ${version}.`,
    data: { ...data, untrusted_log: data.untrusted_log ?? (await readErrors(context, state, deployment)) },
    next: deployment ? [{ tool: "logs", args: { target: context.ref("deployment", deployment) } }] : [],
  };
}

/** The rollback removes the new container with its log, so that is read now. The build log stands in for it. */
async function readErrors(context: Context, { uuid }: DeploymentState, deployment: string | undefined) {
  const log = context.permits("coolify.get_application_logs")
    ? await readRuntimeLog(context, "application", uuid, { lines: LOG_LINES }).catch(() => undefined)
    : undefined;
  if (log?.text.trim()) return extractErrorLines(log.text);
  const row = deployment && (await readDeployment(context, deployment).catch(() => undefined));
  return row ? (await causeOfFailure(context, row, uuid)).data?.untrusted_log : undefined;
}
