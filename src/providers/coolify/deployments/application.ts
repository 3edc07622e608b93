import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import { type Check, defineWrite, type Prepared, type Sent, type Undo } from "../../../catalog/operation.ts";
import { Problem } from "../../../core/problem.ts";
import { type Deployment, isLive, listRollbackImages, recentDeployments } from "../api/deployments.ts";
import { idArgument } from "../api/ids.ts";
import { needsVersion } from "../api/version.ts";
import { at, routeOf } from "../api/workloads.ts";
import {
  confirmRunning,
  prepareTransition,
  readSubject,
  type Subject,
  undoBy,
} from "../lifecycle/subject.ts";
import { UNREADABLE } from "../lifecycle/watch.ts";
import { type Baseline, findRequested, follow, type Progress } from "./follow.ts";
import { requestDeploy, requestDeployment } from "./request.ts";

type State = Subject & Baseline;

const uuid = idArgument("application");
const COMMIT = /^[0-9a-f]{7,64}$/i;

async function prepareDeployment(context: Context, verb: string, id: string) {
  const subject = await readSubject(context, "application", id);
  const recent = subject.state ? await recentDeployments(context, id) : [];
  const state: State = { ...subject, newest: recent[0]?.id ?? 0 };
  return { prepared: prepareTransition(context, verb, state, "running"), recent };
}

/** Adds the way back: the commit that serves now, if the server keeps its image. */
async function withWayBack(
  prepared: Prepared<State>,
  recent: Deployment[],
  keptTags: () => Promise<string[]>,
): Promise<Prepared<State>> {
  if (prepared.irreversible) return prepared;
  const without = (irreversible: string) => ({ ...prepared, irreversible });
  const previous = recent.find((row) => row.status === "finished")?.commit;
  if (!previous) return without("There is no earlier successful deployment to go back to.");
  if (!COMMIT.test(previous)) return without("Its last deployment names no commit to go back to.");
  try {
    if ((await keptTags()).includes(previous)) return { ...prepared, state: { ...prepared.state, previous } };
    return without(`Its server lists no image of the previous commit, ${previous.slice(0, 7)}.`);
  } catch (error) {
    if (error instanceof Problem) return without(error.message);
    throw error;
  }
}

async function imageTags(context: Context, id: string): Promise<string[]> {
  return (await listRollbackImages(context, id)).map((image) => image.tag);
}

/** Coolify takes any text as a commit, and would build a mistyped one in vain. */
function resolveCommit(wanted: string, known: string[]): string {
  if (known.includes(wanted)) return wanted;
  const [match, ...others] = new Set(
    known.filter((commit) => wanted.length >= 4 && commit.startsWith(wanted)),
  );
  if (match && others.length === 0) return match;
  if (!match && /^[0-9a-f]{40}$/.test(wanted)) return wanted;
  throw new Problem(
    match ? "ambiguous" : "not_found",
    `"${wanted}" is not one commit that this application has run. Give a whole SHA, or one of: ${[...new Set(known)].join(", ") || "none"}.`,
  );
}

async function check(context: Context, sent: Sent<unknown, State, Progress>): Promise<Check<Progress>> {
  const { state, receipt } = sent;
  if (!state.state) {
    const skipped = receipt?.skipped ? "Coolify skipped it for a like deployment that is under way. " : "";
    return { ...UNREADABLE, message: skipped + UNREADABLE.message };
  }
  if (sent.delivery === "unneeded") return confirmRunning(context, state);
  if (receipt) return follow(context, state, receipt);
  const deployment = await findRequested(context, state);
  if (deployment) return follow(context, state, { deployment });
  return { status: "untouched", message: `"${state.name}" has no new deployment.` };
}

const rollBack: Undo<unknown, State, Progress> = {
  calls: ({ state, receipt }) =>
    state.previous && !receipt?.abandoned
      ? [{ operation: "coolify.rollback_application", args: { uuid: state.uuid, commit: state.previous } }]
      : [],
  async drift(context, { state, receipt }) {
    const recent = await recentDeployments(context, state.uuid);
    const latest = recent.find((row) => isLive(row) || row.status === "finished");
    if (latest && isLive(latest)) return `A deployment of "${state.name}" is under way.`;
    return latest?.commit === receipt?.commit ? undefined : `"${state.name}" has been deployed again since.`;
  },
};

const deploy = defineWrite({
  id: "coolify.deploy_application",
  summary: "Build and deploy an application, then check that it stays up",
  keywords: "redeploy release ship rebuild",
  method: "POST",
  path: "/deploy",
  effect: "write",
  args: z.strictObject({ uuid, force: z.boolean().optional().describe("Rebuild without the cache") }),
  async prepare(context, args) {
    const { prepared, recent } = await prepareDeployment(
      context,
      args.force ? "rebuild" : "deploy",
      args.uuid,
    );
    return withWayBack(prepared, recent, () => imageTags(context, args.uuid));
  },
  send: (context, args): Promise<Progress> => requestDeploy(context, "application", args.uuid, args.force),
  check,
  undo: rollBack,
});

const rollback = defineWrite<{ uuid: string; commit: string }, State & { commit: string }, Progress>({
  id: "coolify.rollback_application",
  summary: "Deploy an earlier commit of an application",
  keywords: "revert previous version",
  method: "POST",
  path: routeOf("application", "/rollback"),
  effect: "write",
  args: z.strictObject({ uuid, commit: z.string().min(1).describe("A SHA, its start, or an image's tag") }),
  async prepare(context, args) {
    const { prepared, recent } = await prepareDeployment(context, "roll back", args.uuid);
    const readable = prepared.state.state !== undefined;
    const tags = readable ? await imageTags(context, args.uuid) : [];
    const ran = recent.flatMap((row) => (row.status === "finished" && row.commit?.match(COMMIT)?.[0]) || []);
    const commit = readable ? resolveCommit(args.commit, [...tags, ...ran]) : args.commit;
    const { state, irreversible } = await withWayBack(prepared, recent, async () => tags);
    return {
      ...prepared,
      title: `${prepared.title} to ${COMMIT.test(commit) ? commit.slice(0, 7) : commit}`,
      diff: [...prepared.diff, { field: "commit", before: ran[0], after: commit }],
      warnings: [
        "The commit is not pinned: the next deploy or push moves forward again.",
        ...(readable && !tags.includes(commit)
          ? ["Its server lists no such image, so it is built anew."]
          : []),
      ],
      irreversible,
      state: { ...state, commit },
    };
  },
  send(context, args, { commit }) {
    const request = { ...at("application", args.uuid, "/rollback"), json: { commit } };
    return needsVersion("4.3.0", "rollbacks", requestDeployment(context, request));
  },
  check,
  undo: rollBack,
});

const start = defineWrite({
  id: "coolify.start_application",
  summary: "Start a stopped application, which deploys it",
  method: "POST",
  path: routeOf("application", "/start"),
  effect: "write",
  args: z.strictObject({ uuid }),
  async prepare(context, args) {
    const { prepared } = await prepareDeployment(context, "start", args.uuid);
    return { ...prepared, unchanged: prepared.state.state === "running" };
  },
  send: (context, args) => requestDeployment(context, at("application", args.uuid, "/start")),
  check,
  undo: undoBy("stop", "running"),
});

const restart = defineWrite({
  id: "coolify.restart_application",
  summary: "Replace an application's containers, rebuilding only if Coolify must",
  keywords: "reboot bounce",
  method: "POST",
  path: routeOf("application", "/restart"),
  effect: "write",
  args: z.strictObject({ uuid }),
  async prepare(context, args) {
    const { prepared } = await prepareDeployment(context, "restart", args.uuid);
    return { ...prepared, interrupts: true };
  },
  send: (context, args) => requestDeployment(context, at("application", args.uuid, "/restart")),
  check,
});

export const applicationDeployments = [deploy, rollback, start, restart];
