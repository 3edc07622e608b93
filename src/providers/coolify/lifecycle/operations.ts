import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type Operation } from "../../../provider-api/operation.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import { isOverdue } from "../../../provider-kit/deadline.ts";
import { requestDeploy } from "../api/deploy-requests.ts";
import { idArgument } from "../api/ids.ts";
import type { Watch } from "../api/watch.ts";
import { pendingJob, STATUS_TIMEOUT, UNREADABLE } from "../api/watch.ts";
import { routeOf, WORKLOAD_KINDS, type WorkloadKind, workloadPath } from "../api/workloads.ts";
import { postAction } from "./request.ts";
import { checkRelaunch } from "./running.ts";
import { stopOperation } from "./stop.ts";
import {
  confirmRunning,
  prepareTransition,
  readSnapshot,
  stopCall,
  storedTransition,
  undoBy,
  type WorkloadSnapshot,
  wasStopped,
} from "./transition.ts";

/** Applications start and restart through a deployment. See deployments/application.ts. */
const WITHOUT_DEPLOYMENTS = ["database", "service"] as const;

async function checkStart(
  context: Context,
  sent: Sent<unknown, WorkloadSnapshot, Watch>,
): Promise<Check<Watch>> {
  const { state, delivery } = sent;
  if (!state.state) return UNREADABLE;
  if (delivery === "unneeded") return confirmRunning(context, state, sent);
  const check = await checkRelaunch(context, state, sent.sentAt, sent.receipt ?? {});
  if (delivery !== "unknown" || sent.receipt || check.receipt?.sawNewContainer) return check;

  // Return no receipt: it would claim that the request arrived, and only a change of state shows that.
  const status = String(check.data?.status);
  if (status.split(":")[0] !== state.state) return check;
  if (state.state === "exited") {
    const message = `"${state.name}" still reads ${status}.`;
    return { status: isOverdue(context, sent.sentAt, STATUS_TIMEOUT) ? "untouched" : "pending", message };
  }
  const waited = pendingJob(context, sent, `"${state.name}" reads ${status}, as it did before.`);
  return waited.status === "pending" ? waited : { ...waited, status: "unavailable" };
}

function startOperation(kind: WorkloadKind): Operation {
  return defineWrite({
    id: `coolify.start_${kind}`,
    summary: `Start a stopped ${kind} and wait until it is up`,
    method: "POST",
    path: routeOf(kind, "/start"),
    effect: "write",
    conflictsWith: [`coolify.stop_${kind}`],
    args: z.strictObject({ uuid: idArgument(kind) }),
    stored: storedTransition,
    async prepare(context, { uuid }) {
      const snapshot = await readSnapshot(context, kind, uuid);
      return {
        ...prepareTransition(context, "start", snapshot, "running"),
        unchanged: snapshot.state === "running",
      };
    },
    // The start route trusts the stored status, and refuses while that still says running.
    send: (context, { uuid }, { lagging }): Promise<Watch> =>
      lagging ? requestDeploy(context, kind, uuid) : postAction(context, workloadPath(kind, uuid, "/start")),
    check: checkStart,
    undo: undoBy("stop", "running"),
  });
}

function restartOperation(kind: WorkloadKind): Operation {
  const common = z.strictObject({ uuid: idArgument(kind) });
  const pulling = common.extend({ latest: z.boolean().optional().describe("Pull newer images first") });
  return defineWrite<z.infer<typeof pulling>, WorkloadSnapshot, Watch>({
    id: `coolify.restart_${kind}`,
    summary: `Stop a ${kind} and start it again`,
    keywords: kind === "service" ? "reboot bounce pull_latest update images" : "reboot bounce",
    method: "POST",
    path: routeOf(kind, "/restart"),
    effect: "write",
    args: kind === "service" ? pulling : common,
    stored: storedTransition,
    async prepare(context, { uuid, latest }) {
      const prepared = prepareTransition(
        context,
        "restart",
        await readSnapshot(context, kind, uuid),
        "running",
      );
      return {
        ...prepared,
        title: prepared.title + (latest ? " with the latest images" : ""),
        interrupts: true,
      };
    },
    send: (context, { uuid, latest }) =>
      postAction(context, {
        ...workloadPath(kind, uuid, "/restart"),
        query: { latest: latest || undefined },
      }),
    check: checkStart,
  });
}

function deployOperation(kind: WorkloadKind): Operation {
  return defineWrite({
    id: `coolify.deploy_${kind}`,
    summary: `Bring a ${kind} up with its present settings and variables`,
    keywords: "redeploy apply",
    method: "POST",
    path: "/deploy",
    effect: "write",
    args: z.strictObject({ uuid: idArgument(kind) }),
    stored: storedTransition,
    prepare: async (context, { uuid }) => ({
      ...prepareTransition(context, "deploy", await readSnapshot(context, kind, uuid), "running"),
      irreversible: `Coolify keeps no earlier version of a ${kind} to go back to.`,
    }),
    async send(context, { uuid }): Promise<Watch> {
      await requestDeploy(context, kind, uuid);
      return {};
    },
    check: checkStart,
    undo: {
      calls: () => [],
      drift: async () => undefined,
      reactivate: async (_, { state }) => (wasStopped(state) ? { call: stopCall(state) } : {}),
    },
  });
}

export const lifecycleOperations = [
  ...WITHOUT_DEPLOYMENTS.flatMap((kind) => [
    startOperation(kind),
    restartOperation(kind),
    deployOperation(kind),
  ]),
  ...WORKLOAD_KINDS.map(stopOperation),
];
