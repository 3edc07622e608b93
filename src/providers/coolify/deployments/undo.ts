import { Problem } from "../../../core/problem.ts";
import type { NextCall } from "../../../core/result.ts";
import { type Call, callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Undo } from "../../../provider-api/operation.ts";
import type { Prepared } from "../../../provider-api/write.ts";
import { COMMIT, isLive, listRecentDeployments, listRollbackImages } from "../api/deployments.ts";
import { imageOf, readWorkload } from "../api/workloads.ts";
import { stopCall, wasStopped } from "../lifecycle/transition.ts";
import type { Baseline, DeploymentState, Progress } from "./state.ts";
import { lastFinished, shortCommit, versionOf } from "./version.ts";

export async function listImageTags(context: Context, uuid: string): Promise<string[]> {
  return (await listRollbackImages(context, uuid)).map((image) => image.tag);
}

/** Records the running version as the one to roll back to, or says why the deployment cannot be undone. */
export async function withRollbackTarget(
  prepared: Prepared<DeploymentState>,
  readTags: () => Promise<string[]>,
): Promise<Prepared<DeploymentState>> {
  if (prepared.irreversible) return prepared;
  const { name, lastCommit: previous, wasUp, state, image, isCompose } = prepared.state;
  const asIrreversible = (irreversible: string) => ({ ...prepared, irreversible });
  const reversible = { ...prepared, state: { ...prepared.state, previous } };
  if (!previous) {
    return asIrreversible(
      image
        ? "No earlier deployment is known to have run a tag of this image. Only the build log shows that, and reading it needs read:sensitive."
        : "There is no earlier successful deployment to go back to.",
    );
  }
  if (!image && !COMMIT.test(previous))
    return asIrreversible("The last deployment names no commit to go back to.");
  if (!wasUp || state !== "running") {
    return asIrreversible(
      `"${name}" was not up on ${shortCommit(previous)}, so that version is not known to work.`,
    );
  }
  if (image) {
    if (previous !== image.tag) return reversible;
    return asIrreversible(
      `Coolify pulls the tag ${previous} again, and keeps no image that the tag stood for before.`,
    );
  }
  try {
    // Coolify lists no image of a compose application, and builds the commit again.
    if ((await readTags()).includes(previous) || isCompose) return reversible;
    return asIrreversible(`The server lists no image of the previous commit, ${shortCommit(previous)}.`);
  } catch (error) {
    if (error instanceof Problem) return asIrreversible(error.message);
    throw error;
  }
}

async function readConfiguredTag(context: Context, uuid: string): Promise<string | undefined> {
  return imageOf(await readWorkload(context, "application", uuid))?.tag;
}

function rollbackCall(uuid: string, commit: string): Call {
  return callTo("coolify.rollback_application", { uuid, commit });
}

/** Suggests a rollback after a failed deployment, if the application was seen up on the previous version. */
export function suggestRollback(
  target: string,
  { previous }: Baseline,
  version: string | undefined,
): NextCall[] {
  if (!previous || previous === version) return [];
  return [{ tool: "deploy", args: { targets: [target], rollback_to: previous } }];
}

export const undoByRollback: Undo<unknown, DeploymentState, Progress> = {
  calls: ({ state, receipt }) =>
    state.previous && !receipt?.abandoned ? [rollbackCall(state.uuid, state.previous)] : [],

  async drift(context, { state, receipt }) {
    const { uuid, name, image } = state;
    const latest = (await listRecentDeployments(context, uuid)).find(
      (row) => isLive(row) || row.status === "finished",
    );
    if (latest && isLive(latest)) return `A deployment of "${name}" is under way.`;
    const written = receipt?.abandoned ? state.lastCommit : receipt?.commit;
    if (versionOf(latest, state) !== written) return `"${name}" has been deployed again since.`;
    const tag = image && (await readConfiguredTag(context, uuid));
    return tag === image?.tag ? undefined : `The image tag of "${name}" has been set to ${tag} since.`;
  },

  async reactivate(context, { state, receipt }) {
    const { name, lastCommit, previous, image } = state;
    const written = receipt?.abandoned ? lastCommit : receipt?.commit;
    const running = versionOf(lastFinished(await listRecentDeployments(context, state.uuid)), state);
    const isUnchanged = running === written;
    if (wasStopped(state)) {
      if (isUnchanged) return { call: stopCall(state) };
      return {
        leaves: `"${name}" was stopped before. It has been deployed again since, so it stays running.`,
      };
    }
    if (state.sameCode) return {};
    // Repeating an ordinary deployment would release the head of the branch, or plan its rollback again.
    const isRepeatable = state.forVariables || (image && !state.rollsBackOnFailure);
    const call = isRepeatable
      ? undefined
      : callTo("coolify.deploy_application", { uuid: state.uuid, for_variables: true });
    const repeated = image ? await readConfiguredTag(context, state.uuid) : receipt?.commit;
    if (!lastCommit || lastCommit === repeated) return { call };
    // The kept image was built with the variables that the undo restores.
    if (previous && isUnchanged) return { call: rollbackCall(state.uuid, previous) };
    // The undo of a rollback restores the tag itself.
    if (image && !state.forVariables) return { call };
    if (call && running === lastCommit) return { call };
    return {
      call,
      leaves: `This restores the variables of "${name}", but not the ${image ? "tag" : "commit"} that it ran before, ${shortCommit(lastCommit)}.`,
    };
  },
};
