import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import { callTo, type OperationArgs } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import type { SequenceCall } from "../../../provider-api/sequence.ts";
import { requestCommit } from "../api/deploy-requests.ts";
import { COMMIT, type Deployment, HISTORY_LENGTH, listRecentDeployments } from "../api/deployments.ts";
import { idArgument } from "../api/ids.ts";
import { ifReadable } from "../api/tolerate.ts";
import { imageOf, isBuiltFromGit, readWorkload, routeOf, type Workload } from "../api/workloads.ts";
import { checkDeployment, prepareDeployment } from "./application.ts";
import { deployImageTag, needsPin, whilePinned } from "./pin.ts";
import { type DeploymentState, deploymentState, type Progress, storedProgress } from "./state.ts";
import { listImageTags, undoByRollback, withRollbackTarget } from "./undo.ts";
import { shortCommit, versionOf } from "./version.ts";

const ID = "coolify.rollback_application";

function commitsIn(recent: Deployment[]): string[] {
  return recent.flatMap((row) => (row.status === "finished" && row.commit?.match(COMMIT)?.[0]) || []);
}

/** Expands a short commit. Coolify accepts any text as a commit, and would start a build for a mistyped one. */
function resolveCommit(wanted: string, known: string[]): string {
  if (known.includes(wanted)) return wanted;
  const [match, ...others] = new Set(
    known.filter((commit) => wanted.length >= 4 && commit.startsWith(wanted)),
  );
  if (match && others.length === 0) return match;
  if (!match && /^[0-9a-f]{40}$/.test(wanted)) return wanted;
  throw new Problem(
    match ? "ambiguous" : "not_found",
    `"${wanted}" does not identify a commit that this application has run. Give a whole SHA, or one of: ${[...new Set(known)].join(", ") || "none"}.`,
  );
}

async function imageSteps(context: Context, row: Workload, tag: string): Promise<SequenceCall[]> {
  const { uuid } = row;
  const image = imageOf(row);
  const history = await listRecentDeployments(context, uuid, HISTORY_LENGTH);
  const finished = history.filter(({ status }) => status === "finished");
  const known = finished.flatMap((deployment) => versionOf(deployment, { image }) ?? []);
  if (tag === image?.tag && tag === (known[0] ?? tag)) {
    throw new Problem(
      "conflict",
      `"${row.name}" is set to the tag "${tag}" already, so Coolify would only pull it again, with whatever it stands for now. ` +
        "Give an earlier tag, or deploy without rollback_to.",
    );
  }
  if (!known.includes(tag))
    known.push(...((await undefinedOn(listImageTags(context, uuid), "unsupported")) ?? []));
  if (!known.includes(tag)) {
    throw new Problem(
      "not_found",
      `"${row.name}" is not known to have run the tag "${tag}". Give one of: ${[...new Set(known)].join(", ") || "none"}. ` +
        "For another, set docker_registry_image_tag with coolify.update_application, and deploy.",
    );
  }
  return deployImageTag(uuid, tag);
}

async function pinnedSteps(context: Context, row: Workload, wanted: string): Promise<SequenceCall[]> {
  const { uuid } = row;
  const ran = commitsIn(await listRecentDeployments(context, uuid, HISTORY_LENGTH));
  const commit = resolveCommit(wanted, [...(await listImageTags(context, uuid)), ...ran]);
  return whilePinned(context, row, commit, callTo(ID, { uuid, commit }));
}

function describeNextDeploy({ builds = "" }: DeploymentState): string {
  return COMMIT.test(builds)
    ? `While git_commit_sha is ${shortCommit(builds)}, later deploys build that commit. With HEAD they move forward again.`
    : "The commit is not pinned: the next deploy or push moves forward again.";
}

const rollbackState = deploymentState.extend({ commit: z.string() });

export const rollback = defineWrite<OperationArgs[typeof ID], z.infer<typeof rollbackState>, Progress>({
  id: ID,
  summary: "Deploy an earlier commit or image tag of an application",
  keywords: "revert previous version",
  method: "POST",
  path: routeOf("application", "/rollback"),
  effect: "write",
  blockedByHalfDone: true,
  args: z.strictObject({
    uuid: idArgument("application"),
    commit: z.string().min(1).describe("A SHA, its start, or an image's tag"),
  }),
  stored: { state: rollbackState, receipt: storedProgress },
  async expand(context, { uuid, commit }) {
    const row = await ifReadable(readWorkload(context, "application", uuid));
    if (!row) return undefined;
    if (imageOf(row)) return imageSteps(context, row, commit);
    if (!isBuiltFromGit(row)) {
      throw new Problem(
        "unsupported",
        `"${row.name}" is built from a Dockerfile that Coolify stores, and Coolify keeps no earlier Dockerfile or image of it. ` +
          "Put the earlier Dockerfile back in Coolify's web interface, and deploy.",
      );
    }
    return needsPin(row) ? pinnedSteps(context, row, commit) : undefined;
  },
  async prepare(context, args) {
    const { prepared, history } = await prepareDeployment(context, "roll back", args.uuid, HISTORY_LENGTH);
    const readable = prepared.state.state !== undefined;
    const tags = readable ? await listImageTags(context, args.uuid) : [];
    const ran = commitsIn(history.recent);
    const commit = readable ? resolveCommit(args.commit, [...tags, ...ran]) : args.commit;
    const { state, irreversible } = await withRollbackTarget(prepared, async () => tags);
    // A new copy of an application has nothing to go back from.
    if (readable && history.recent.length === 0) {
      const title = `deploy application ${state.name} at ${shortCommit(commit)}`;
      return { ...prepared, title, irreversible, state: { ...state, commit } };
    }
    return {
      ...prepared,
      title: `${prepared.title} to ${shortCommit(commit)}`,
      diff: [...prepared.diff, { field: "commit", before: ran[0], after: commit }],
      warnings: [
        describeNextDeploy(state),
        ...(readable && !tags.includes(commit)
          ? ["The server has no image of this commit, so it is built again."]
          : []),
      ],
      irreversible,
      state: { ...state, commit },
    };
  },
  send: (context, { uuid }, { commit }) => requestCommit(context, uuid, commit),
  check: checkDeployment,
  undo: undoByRollback,
});
