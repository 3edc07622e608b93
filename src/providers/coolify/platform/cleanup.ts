import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { listOf, text } from "../api/shapes.ts";
import { pendingJob } from "../api/watch.ts";
import { action } from "../builders/action.ts";
import { dropEmpty } from "../builders/definition.ts";
import { read } from "../builders/read.ts";
import { callRoute } from "../builders/request.ts";
import { update } from "../builders/update.ts";
import { extractErrorLines } from "../logs/excerpt.ts";
import { serverSettingsType } from "./rows.ts";

const since = "4.3.0";
const EXECUTIONS = { route: "GET /servers/{uuid}/docker-cleanup/executions", since } as const;
const VOLUMES = "Deletes unused volumes, and the volumes of every stopped resource count as unused.";
const NETWORKS = "Deletes unused networks, including those of stopped resources.";

const cleanup = serverSettingsType("Docker cleanup", "GET /servers/{uuid}/docker-cleanup", {
  delete_unused_volumes: { danger: VOLUMES },
  delete_unused_networks: { danger: NETWORKS },
  disable_application_image_retention: { danger: "Cleanups then delete the images that a rollback needs." },
});

const executions = listOf(z.object({ uuid: z.string(), status: z.string(), message: text }));

function readExecutions(context: Context, { uuid }: { uuid: string }) {
  return callRoute(context, EXECUTIONS, { uuid }, executions);
}

const runCleanup = action(cleanup, {
  id: "run_docker_cleanup",
  summary: "Free disk space on a server now by pruning unused images and build cache, and wait for it",
  keywords: "prune disk full no space left reclaim",
  route: "POST /servers/{uuid}/docker-cleanup/run",
  since,
  danger: "Deletes unused images and the build cache across the whole server.",
  // The uuids of the earlier cleanups. Coolify's reply does not name the new one.
  memo: z.array(z.string()),
  async plan(context, _, args) {
    // Always send both. A missing one would follow the server's saved setting, which may be to delete.
    const send = {
      delete_unused_volumes: args.delete_unused_volumes === true,
      delete_unused_networks: args.delete_unused_networks === true,
    };
    const chosen = Object.entries(send).flatMap(([name, on]) => (on ? name : []));
    return {
      title: `run %${chosen.length > 0 ? ` with ${chosen.join(", ")}` : ""}`,
      dangers: dropEmpty([send.delete_unused_volumes && VOLUMES, send.delete_unused_networks && NETWORKS]),
      send,
      memo: (await readExecutions(context, args)).map(({ uuid }) => uuid),
    };
  },
  async check(context, sent) {
    const { name, args, memo: earlier } = sent.state;
    const run = (await readExecutions(context, args)).find(({ uuid }) => !earlier.includes(uuid));
    if (!run) return pendingJob(context, sent, `The ${name} has not begun.`);
    if (run.status === "running")
      return { status: "pending", message: `The ${name} is running.`, receipt: {} };
    const data = {
      untrusted_log: extractErrorLines(context.redactor.output(run.message ?? "")) || undefined,
    };
    return run.status === "success"
      ? { status: "confirmed", message: `The ${name} is done.`, data }
      : { status: "failed", message: `The ${name} failed.`, data };
  },
});

export const cleanupOperations = [
  read({
    id: "get_docker_cleanup",
    summary: "Get when a server prunes Docker, and what it deletes",
    keywords: "disk schedule threshold",
    route: "GET /servers/{uuid}/docker-cleanup",
    since,
  }),
  update(cleanup, {
    id: "update_docker_cleanup",
    summary: "Set how often, or from what disk usage, a server prunes Docker, and what it deletes",
    keywords: "automatic schedule cron threshold image retention",
    route: "PATCH /servers/{uuid}/docker-cleanup",
    since,
  }),
  runCleanup,
  read({
    ...EXECUTIONS,
    id: "list_docker_cleanups",
    summary: "List a server's past Docker cleanups and how they went",
    keywords: "prune history executions",
    columns: ["uuid", "status", "message", "created_at", "finished_at"],
    untrusted: true,
  }),
];
