import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import { isLive, readHistory } from "../api/deployments.ts";
import { idArgument } from "../api/ids.ts";
import { text } from "../api/shapes.ts";
import { type ActionReceipt, action, type SentAction } from "../builders/action.ts";
import type { ArgsOf } from "../builders/definition.ts";
import { read } from "../builders/read.ts";
import { summarizeDeployment } from "../deployments/resource.ts";
import { applications } from "./fields.ts";

/** Each row of a history brings its whole build log. */
const HISTORY_SEARCHED = 30;

const answers = z.object({
  deployments: z.tuple([z.object({ message: z.string(), deployment_uuid: text })]),
});

/** Newest first. */
async function previewDeployments(context: Context, { uuid }: { uuid: string }, take?: number) {
  const { deployments } = await readHistory(context, uuid, take);
  return deployments.filter((row) => row.pull_request_id);
}

/** Finds the deployment in the history, because Coolify may reply with an id that it never stored. */
async function checkPreview(
  context: Context,
  { state, receipt }: SentAction<number, ArgsOf<"deploy_application_preview">>,
): Promise<Check<ActionReceipt>> {
  const [answer] = answers.safeParse(receipt).data?.deployments ?? [];
  if (answer && !answer.deployment_uuid && !/already queued/i.test(answer.message)) {
    return { status: "failed", message: `Coolify answered 200 but deployed nothing: ${answer.message}` };
  }
  const number = state.args.pull_request_id;
  const rows = await previewDeployments(context, state.args);
  const row = rows.find(({ id, pull_request_id }) => pull_request_id === number && id > state.memo);
  if (!row) return { status: "untouched", message: `Pull request ${number} has no new deployment.` };

  const deployment = context.ref("deployment", row.deployment_uuid);
  const seen = { receipt: receipt ?? {}, data: { deployment } };
  if (isLive(row)) return { ...seen, status: "pending", message: `The preview is ${row.status}.` };
  if (row.status === "finished") {
    const message =
      "The preview's deployment finished. Coolify's API does not show whether its container runs.";
    return { ...seen, status: "confirmed", message };
  }
  const next = [{ tool: "logs", args: { target: deployment } }];
  return { ...seen, status: "failed", message: `The preview's deployment ended as ${row.status}.`, next };
}

export const previewOperations = [
  read({
    id: "list_application_previews",
    route: "GET /deployments/applications/{uuid}",
    summary: "List the pull requests that an application was lately deployed for",
    keywords: "preview pr branch environments",
    args: { omit: ["skip", "take"], set: { uuid: idArgument("application") } },
    async fetch(context, args) {
      const rows = await previewDeployments(context, args, HISTORY_SEARCHED);
      const latest = rows.filter(
        (row) => row === rows.find((each) => each.pull_request_id === row.pull_request_id),
      );
      return {
        previews: latest.map((row) => ({
          pull_request_id: row.pull_request_id,
          ...summarizeDeployment(context, row),
        })),
        note: `Coolify has no list of previews. These are from its last ${HISTORY_SEARCHED} deployments, and may be deleted.`,
      };
    },
  }),
  action(applications, {
    id: "deploy_application_preview",
    route: "POST /deploy",
    summary: "Deploy the preview of a pull request, and wait for the build",
    keywords: "pr branch rebuild docker_tag",
    args: { omit: ["tag", "pr"], set: { uuid: idArgument("application"), pull_request_id: z.int().min(1) } },
    // The numeric id of the pull request's last deployment that had ended before the write, or 0.
    memo: z.number(),
    async plan(context, row, args) {
      if (args.docker_tag && row.build_pack !== "dockerimage") {
        throw new Problem(
          "invalid_arguments",
          "docker_tag is only for applications from an image. Leave it out.",
        );
      }
      const rows = await previewDeployments(context, args);
      const ended = rows.find((each) => each.pull_request_id === args.pull_request_id && !isLive(each));
      return {
        title: `deploy pull request ${args.pull_request_id} of %`,
        memo: ended?.id ?? 0,
        // Up to 4.1, Coolify forces a rebuild even if `force` is false.
        send: { force: args.force || undefined },
      };
    },
    check: checkPreview,
  }),
  action(applications, {
    id: "delete_application_preview",
    route: "DELETE /applications/{uuid}/previews/{pull_request_id}",
    summary: "Delete the preview of a pull request",
    keywords: "delete_preview remove pr clean up",
    danger: "The preview's containers and volumes are deleted.",
    memo: z.null(),
    plan: (_, __, args) => ({
      title: `delete the preview of pull request ${args.pull_request_id} of %`,
      losesData: true,
      memo: null,
    }),
    check: async () => ({
      status: "unavailable",
      message: "Coolify deletes a preview in the background, and has no list in which that would show.",
    }),
  }),
];
