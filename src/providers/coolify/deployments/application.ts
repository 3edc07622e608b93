import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import { type Check, defineWrite, type Sent } from "../../../catalog/operation.ts";
import { Problem } from "../../../core/problem.ts";
import { listRollbackImages, recentDeployments } from "../api/deployments.ts";
import { idArgument } from "../api/ids.ts";
import { needsVersion } from "../api/version.ts";
import { at, routeOf } from "../api/workloads.ts";
import { confirmRunning, prepareTransition, readSubject, undoBy } from "../lifecycle/subject.ts";
import { UNREADABLE } from "../lifecycle/watch.ts";
import { COMMIT, lastFinished, shortCommit, withCodeWarning } from "./commit.ts";
import { findRequested, follow, type Progress } from "./follow.ts";
import { requestDeploy, requestDeployment } from "./request.ts";
import { rollBack, type State, withWayBack } from "./way-back.ts";

const uuid = idArgument("application");

async function prepareDeployment(context: Context, verb: string, id: string, forVariables?: boolean) {
  const subject = await readSubject(context, "application", id);
  const recent = subject.state ? await recentDeployments(context, id) : [];
  const lastCommit = lastFinished(recent)?.commit ?? undefined;
  const state: State = { ...subject, newest: recent[0]?.id ?? 0, lastCommit, forVariables };
  return { prepared: prepareTransition(context, verb, state, "running"), recent };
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

const deploy = defineWrite({
  id: "coolify.deploy_application",
  summary: "Build and deploy an application, then check that it stays up",
  keywords: "redeploy release ship rebuild",
  method: "POST",
  path: "/deploy",
  effect: "write",
  args: z.strictObject({
    uuid,
    force: z.boolean().optional().describe("Rebuild without the cache"),
    for_variables: z.boolean().optional().describe("It is to apply changed variables, not to release code"),
  }),
  async prepare(context, args) {
    const verb = args.force ? "rebuild" : "deploy";
    const { prepared, recent } = await prepareDeployment(context, verb, args.uuid, args.for_variables);
    const warned = args.for_variables ? withCodeWarning(prepared, recent) : prepared;
    return withWayBack(warned, () => imageTags(context, args.uuid));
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
    const { state, irreversible } = await withWayBack(prepared, async () => tags);
    return {
      ...prepared,
      title: `${prepared.title} to ${shortCommit(commit)}`,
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
  opposes: ["coolify.stop_application"],
  args: z.strictObject({ uuid }),
  async prepare(context, args) {
    const { prepared, recent } = await prepareDeployment(context, "start", args.uuid);
    if (prepared.state.state === "running") return { ...prepared, unchanged: true };
    return withCodeWarning(prepared, recent);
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
    const { prepared, recent } = await prepareDeployment(context, "restart", args.uuid);
    return { ...withCodeWarning(prepared, recent), interrupts: true };
  },
  send: (context, args) => requestDeployment(context, at("application", args.uuid, "/restart")),
  check,
});

export const applicationDeployments = [deploy, rollback, start, restart];
