import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { defineRead, defineWrite } from "../../../provider-api/operation.ts";
import { applicationOf, isLive, listRollbackImages, readDeployment } from "../api/deployments.ts";
import { checkedId, idArgument } from "../api/ids.ts";
import { acknowledgement } from "../api/shapes.ts";
import { ifReadable } from "../api/tolerate.ts";
import { pendingJob, UNREADABLE } from "../api/watch.ts";
import { routeOf } from "../api/workloads.ts";
import { applicationDeployments } from "./application.ts";
import { summarizeHistory } from "./resource.ts";
import { rollback } from "./rollback.ts";
import { deployTag } from "./tag.ts";

const CANCELLED = "cancelled-by-user";

const listHistory = defineRead({
  id: "coolify.list_application_deployments",
  summary: "List the deployments of an application, newest first",
  keywords: "history builds releases list_for_app",
  method: "GET",
  path: "/deployments/applications/{uuid}",
  args: z.strictObject({
    uuid: idArgument("application"),
    skip: z.int().min(0).optional(),
    take: z.int().min(1).max(100).optional().describe("10 unless given"),
  }),
  async run(context, { uuid, take, skip }) {
    return summarizeHistory(context, uuid, take, skip);
  },
});

const listImages = defineRead({
  id: "coolify.list_rollback_images",
  summary: "List the images that an application can be rolled back to",
  keywords: "versions commits previous",
  method: "GET",
  path: routeOf("application", "/rollback-images"),
  args: z.strictObject({ uuid: idArgument("application") }),
  async run(context, { uuid }) {
    const images = await listRollbackImages(context, uuid);
    if (images.length > 0) return images;
    return { images, note: "Coolify also lists none when it cannot reach the server, so images may exist." };
  },
});

const cancel = defineWrite({
  id: "coolify.cancel_deployment",
  summary: "Cancel a deployment that is queued or in progress",
  keywords: "abort stop build",
  method: "POST",
  path: "/deployments/{uuid}/cancel",
  effect: "write",
  args: z.strictObject({ uuid: idArgument("deployment") }),
  stored: { state: z.object({ readable: z.boolean() }), receipt: acknowledgement },
  async prepare(context, { uuid }) {
    const row = await ifReadable(readDeployment(context, uuid));
    if (row && !isLive(row) && row.status !== CANCELLED) {
      throw new Problem(
        "conflict",
        `This deployment has already ${row.status}, so there is nothing to cancel.`,
      );
    }
    const application = row && applicationOf(row);
    return {
      title: `cancel deployment ${uuid}${row?.application_name ? ` of ${row.application_name}` : ""}`,
      target: context.ref("deployment", uuid),
      diff: [{ field: "status", after: CANCELLED }],
      affects: application ? [context.ref("application", application)] : [],
      unchanged: row?.status === CANCELLED,
      state: { readable: row !== undefined },
    };
  },
  // From 4.1.0 to 4.3.6 a successful cancel answers 500; the check then finds it cancelled.
  send: ({ http }, { uuid }) =>
    http.json(
      { method: "POST", path: "/deployments/{uuid}/cancel", params: { uuid: checkedId("deployment", uuid) } },
      acknowledgement,
    ),
  async check(context, sent) {
    if (!sent.state.readable) return UNREADABLE;
    const row = await readDeployment(context, sent.args.uuid);
    if (row.status === CANCELLED) return { status: "confirmed", message: "The deployment is cancelled." };
    if (isLive(row))
      return pendingJob(context, sent, `The deployment is still ${row.status.replace("_", " ")}.`);
    return {
      status: "failed",
      reason: "conflict",
      message: `The deployment ${row.status} before it was cancelled.`,
    };
  },
});

export const deploymentOperations = [
  listHistory,
  listImages,
  ...applicationDeployments,
  rollback,
  deployTag,
  cancel,
];
