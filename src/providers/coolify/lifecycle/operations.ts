import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import { type Check, defineWrite, type Operation, type Sent } from "../../../catalog/operation.ts";
import { hasReason } from "../../../core/problem.ts";
import type { Request } from "../../../upstream/types.ts";
import { idArgument } from "../api/ids.ts";
import { acknowledgement } from "../api/shapes.ts";
import { isStale, stateOf, statusOf } from "../api/status.ts";
import { at, readWorkload, routeOf, WORKLOAD_KINDS, type WorkloadKind } from "../api/workloads.ts";
import { requestDeploy } from "../deployments/request.ts";
import { confirmRunning, prepareTransition, readSubject, type Subject, undoBy } from "./subject.ts";
import { awaitRelaunch, stillWaiting, UNREADABLE, type Watch } from "./watch.ts";

/** Applications start and restart through a deployment, and so are not here. */
const WITHOUT_DEPLOYMENTS = ["database", "service"] as const;

async function post({ http }: Context, request: Omit<Request, "method">): Promise<Watch> {
  try {
    await http.json({ method: "POST", ...request }, acknowledgement);
  } catch (error) {
    // Someone was quicker, or the token could not look first. Either way the state is as asked.
    if (!(hasReason(error, "conflict") && /is already (running|stopped)/.test(error.message))) throw error;
  }
  return {};
}

async function checkUp(context: Context, sent: Sent<unknown, Subject, Watch>): Promise<Check<Watch>> {
  const { state, delivery } = sent;
  if (!state.state) return UNREADABLE;
  if (delivery === "unneeded") return confirmRunning(context, state);
  const check = await awaitRelaunch(context, state, sent.sentAt, sent.receipt ?? {});
  if (delivery !== "unknown" || sent.receipt) return check;

  // A receipt would claim that the request arrived, and only a change of state shows that.
  const status = String(check.data?.status);
  if (status.split(":")[0] !== state.state) return check;
  if (state.state === "exited") return stillWaiting(context, sent, `"${state.name}" still reads ${status}.`);
  const waited = stillWaiting(context, sent, `"${state.name}" reads ${status}, as it did before.`);
  return waited.status === "pending" ? waited : { ...waited, status: "unavailable" };
}

function startOperation(kind: WorkloadKind): Operation {
  return defineWrite({
    id: `coolify.start_${kind}`,
    summary: `Start a stopped ${kind} and wait until it is up`,
    method: "POST",
    path: routeOf(kind, "/start"),
    effect: "write",
    args: z.strictObject({ uuid: idArgument(kind) }),
    async prepare(context, { uuid }) {
      const subject = await readSubject(context, kind, uuid);
      return {
        ...prepareTransition(context, "start", subject, "running"),
        unchanged: subject.state === "running",
      };
    },
    send: (context, { uuid }) => post(context, at(kind, uuid, "/start")),
    check: checkUp,
    undo: undoBy("stop", "running"),
  });
}

function restartOperation(kind: WorkloadKind): Operation {
  const common = z.strictObject({ uuid: idArgument(kind) });
  const pulling = common.extend({ latest: z.boolean().optional().describe("Pull newer images first") });
  return defineWrite<z.infer<typeof pulling>, Subject, Watch>({
    id: `coolify.restart_${kind}`,
    summary: `Stop a ${kind} and start it again`,
    keywords: "reboot bounce",
    method: "POST",
    path: routeOf(kind, "/restart"),
    effect: "write",
    args: kind === "service" ? pulling : common,
    async prepare(context, { uuid, latest }) {
      const prepared = prepareTransition(
        context,
        "restart",
        await readSubject(context, kind, uuid),
        "running",
      );
      return {
        ...prepared,
        title: prepared.title + (latest ? " with the latest images" : ""),
        interrupts: true,
      };
    },
    send: (context, { uuid, latest }) =>
      post(context, { ...at(kind, uuid, "/restart"), query: { latest: latest || undefined } }),
    check: checkUp,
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
    prepare: async (context, { uuid }) =>
      prepareTransition(context, "deploy", await readSubject(context, kind, uuid), "running"),
    async send(context, { uuid }): Promise<Watch> {
      await requestDeploy(context, kind, uuid);
      return {};
    },
    check: checkUp,
  });
}

function stopOperation(kind: WorkloadKind): Operation {
  return defineWrite({
    id: `coolify.stop_${kind}`,
    summary: `Stop the containers of one ${kind}`,
    keywords: "halt shut down",
    method: "POST",
    path: routeOf(kind, "/stop"),
    effect: "write",
    args: z.strictObject({
      uuid: idArgument(kind),
      docker_cleanup: z.boolean().optional().describe("Also prune unused images on the whole server"),
    }),
    async prepare(context, { uuid, docker_cleanup }) {
      const subject = await readSubject(context, kind, uuid);
      const prepared = prepareTransition(context, "stop", subject, "exited");
      if (subject.state === "exited") return { ...prepared, unchanged: true };
      return {
        ...prepared,
        title: prepared.title + (docker_cleanup ? " and prune its server's images" : ""),
        interrupts: true,
        dangers: docker_cleanup
          ? ["It prunes unused images and the build cache of everything on the server."]
          : [],
        warnings:
          kind === "application"
            ? ["Starting it again is a full deployment, which may build a newer commit."]
            : [],
      };
    },
    // Coolify prunes unless told not to, and old versions read the word "false" as true.
    send: (context, { uuid, docker_cleanup }) =>
      post(context, { ...at(kind, uuid, "/stop"), query: { docker_cleanup: docker_cleanup ? 1 : 0 } }),
    async check(context, sent) {
      if (!sent.state.state) return UNREADABLE;
      const row = await readWorkload(context, kind, sent.state.uuid);
      if (stateOf(row) !== "exited" || isStale(row)) {
        return stillWaiting(context, sent, `"${row.name}" still reads ${statusOf(row)}.`);
      }
      const verb = sent.delivery === "unneeded" ? "was already" : "is";
      return { status: "confirmed", message: `"${row.name}" ${verb} stopped.` };
    },
    undo: undoBy("start", "exited"),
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
