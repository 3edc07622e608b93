import type { Call, Prepared, Undo } from "../../../catalog/operation.ts";
import { Problem } from "../../../core/problem.ts";
import { isLive, recentDeployments } from "../api/deployments.ts";
import { type Subject, stopCall } from "../lifecycle/subject.ts";
import { COMMIT, lastFinished, shortCommit } from "./commit.ts";
import type { Baseline, Progress } from "./follow.ts";

export type State = Subject & Baseline;

/** Adds the way back: the commit that serves now, if the application is up on it and the server keeps its image. */
export async function withWayBack(
  prepared: Prepared<State>,
  keptTags: () => Promise<string[]>,
): Promise<Prepared<State>> {
  if (prepared.irreversible) return prepared;
  const without = (irreversible: string) => ({ ...prepared, irreversible });
  const { name, lastCommit: previous, wasUp, state } = prepared.state;
  if (!previous) return without("There is no earlier successful deployment to go back to.");
  if (!COMMIT.test(previous)) return without("Its last deployment names no commit to go back to.");
  if (!wasUp || state !== "running") {
    return without(`"${name}" was not up on ${shortCommit(previous)}, so that commit is not known to work.`);
  }
  try {
    if ((await keptTags()).includes(previous)) return { ...prepared, state: { ...prepared.state, previous } };
    return without(`Its server lists no image of the previous commit, ${shortCommit(previous)}.`);
  } catch (error) {
    if (error instanceof Problem) return without(error.message);
    throw error;
  }
}

function rollbackCall(uuid: string, commit: string): Call {
  return { operation: "coolify.rollback_application", args: { uuid, commit } };
}

export const rollBack: Undo<unknown, State, Progress> = {
  calls: ({ state, receipt }) =>
    state.previous && !receipt?.abandoned ? [rollbackCall(state.uuid, state.previous)] : [],

  async drift(context, { state, receipt }) {
    const recent = await recentDeployments(context, state.uuid);
    const latest = recent.find((row) => isLive(row) || row.status === "finished");
    if (latest && isLive(latest)) return `A deployment of "${state.name}" is under way.`;
    return latest?.commit === receipt?.commit ? undefined : `"${state.name}" has been deployed again since.`;
  },

  async reactivate(context, { state, receipt }) {
    const { name, lastCommit, previous } = state;
    const left = receipt?.abandoned ? lastCommit : receipt?.commit;
    const now = lastFinished(await recentDeployments(context, state.uuid))?.commit ?? undefined;
    const asLeft = now === left;
    if (state.state === "exited") {
      if (asLeft) return { call: stopCall(state) };
      return {
        leaves: `"${name}" was stopped before. It has been deployed again since, so it stays running.`,
      };
    }
    if (!lastCommit || lastCommit === receipt?.commit) return {};
    // The kept image was built with the variables that the undo restores.
    if (previous && asLeft) return { call: rollbackCall(state.uuid, previous) };
    return {
      leaves: `This restores the variables of "${name}", but not the commit that it ran before, ${shortCommit(lastCommit)}.`,
    };
  },
};
