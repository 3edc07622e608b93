import * as z from "zod";
import { acknowledgement, text } from "../../../providers/coolify/api/shapes.ts";
import { type Answer, accepted, failed, mismatch, ok } from "../answer.ts";
import { applicationId, defineWrite, id, option, toBit, withoutState } from "../tool.ts";
import type { Api } from "../wire.ts";
import {
  findDeploymentUnderWay,
  isSkipped,
  type QueuedReply,
  queuedReply,
  readDeployment,
  readStoredDeployment,
} from "./queued.ts";

// None of these tools reads before it sends, because the token may only have the deploy ability.

const CANCELLED = "cancelled-by-user";

const action = { permissions: ["deploy"], method: "POST" as const };

const prepareAction =
  (verb: string, kind: string) =>
  async (api: Api, { uuid }: { uuid: string }) => ({
    title: `${verb} ${kind} ${uuid}`,
    target: api.context.ref(kind, uuid),
    diff: [],
    state: null,
  });

const queuedOrSkipped = queuedReply.refine(
  ({ deployment_uuid, message }) => deployment_uuid || isSkipped(message),
);

/** The parts that start and restart share, since each queues a deployment. */
const queuing = {
  ...action,
  data: z.strictObject({ deployment_uuid: z.string(), message: z.string().optional() }),
  checkWith: "list_deployments",
  stored: withoutState(queuedReply),
  send: (api: Api) => api.json(queuedOrSkipped),
  async check(api: Api, { uuid }: { uuid: string }, reply: QueuedReply): Promise<Answer> {
    const skipped = isSkipped(reply.message);
    const queued = await (skipped ? findDeploymentUnderWay(api, uuid) : readStoredDeployment(api, reply));
    if (queued) return accepted({ ...queued });
    if (skipped)
      return mismatch("Coolify says that a deployment is already queued, but lists none.", { uuid });
    return failed(
      "rate_limited",
      "Coolify acknowledged a deployment but stored none, as it does when the server's queue is full. " +
        "Try again when list_deployments is shorter.",
    );
  },
};

const start = defineWrite<{ uuid: string; force: boolean; instant_deploy: boolean }, null, QueuedReply>({
  ...queuing,
  name: "start_application",
  description: "Queue a full deployment of an application, running or not. Follow it with get_deployment.",
  effect: "write",
  path: "/applications/{uuid}/start",
  args: z.strictObject({
    uuid: applicationId,
    force: option("Build without the cache"),
    instant_deploy: option("Do not wait in the queue"),
  }),
  query: ({ force, instant_deploy }) => ({ force: toBit(force), instant_deploy: toBit(instant_deploy) }),
  prepare: prepareAction("start", "application"),
});

const restart = defineWrite({
  ...queuing,
  name: "restart_application",
  description: "Queue a deployment that replaces an application's containers. Follow it with get_deployment.",
  effect: "destructive",
  path: "/applications/{uuid}/restart",
  args: z.strictObject({ uuid: applicationId }),
  confirmation: ({ uuid }) => `restart application ${uuid}`,
  prepare: prepareAction("restart", "application"),
});

const stop = defineWrite({
  ...action,
  name: "stop_application",
  description: "Have an application's containers removed. It is offline once get_application says exited.",
  effect: "destructive",
  path: "/applications/{uuid}/stop",
  args: z.strictObject({
    uuid: applicationId,
    docker_cleanup: option("Also prune unused images and the build cache of the whole server"),
  }),
  query: ({ docker_cleanup }) => ({ docker_cleanup: toBit(docker_cleanup) }),
  data: z.strictObject({ uuid: z.string(), message: z.string().optional() }),
  confirmation: ({ uuid, docker_cleanup }) => `stop application ${uuid} docker_cleanup=${docker_cleanup}`,
  checkWith: "get_application",
  stored: withoutState(acknowledgement),
  prepare: async (api, args) => ({
    ...(await prepareAction("stop", "application")(api, args)),
    diff: [{ field: "docker_cleanup", after: args.docker_cleanup }],
  }),
  send: (api) => api.json(acknowledgement),
  check: async (_, { uuid }, { message }) => accepted({ uuid, message }),
});

const cancelReply = z.object({ deployment_uuid: z.string(), status: z.string(), message: text });

const cancel = defineWrite({
  ...action,
  name: "cancel_deployment",
  description: "End a deployment that is queued or in progress.",
  effect: "destructive",
  path: "/deployments/{uuid}/cancel",
  args: z.strictObject({ uuid: id.describe("The deployment's uuid") }),
  data: z.strictObject({ deployment_uuid: z.string(), status: z.string(), message: z.string().optional() }),
  confirmation: ({ uuid }) => `cancel deployment ${uuid}`,
  checkWith: "get_deployment",
  stored: withoutState(cancelReply),
  prepare: prepareAction("cancel", "deployment"),
  send: (api) => api.json(cancelReply),
  check: async (_api, _args, reply) => accepted({ ...reply, message: reply.message ?? undefined }),
  // From 4.1.0 to 4.3.6 a successful cancel answers 500.
  async recover(api, { uuid }) {
    const { deployment_uuid, status } = await readDeployment(api, uuid);
    return status === CANCELLED ? ok({ deployment_uuid, status }) : undefined;
  },
});

export const lifecycleTools = [start, restart, stop, cancel];
