import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { type Call, callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Undo } from "../../../provider-api/operation.ts";
import type { Check, Prepared, Sent } from "../../../provider-api/write.ts";
import { readWitness, storedContainers, summarizeState } from "../../../provider-kit/containers/witness.ts";
import { containerQueryOf, includesServerOf, readContainersBefore } from "../api/containers.ts";
import { isStale, isUp, stateOf, statusOf } from "../api/status.ts";
import { ifReadable } from "../api/tolerate.ts";
import { storedWatch, type Watch } from "../api/watch.ts";
import {
  imageOf,
  isBuiltFromGit,
  readingOf,
  readWorkload,
  serverOf,
  WORKLOAD_KINDS,
  type Workload,
  type WorkloadKind,
} from "../api/workloads.ts";
import { servesLog } from "./container.ts";
import { checkByStatus } from "./running.ts";
import { checkByContainers } from "./witnessed.ts";

/** A workload before it is started, stopped or deployed. */
export const storedSnapshot = z.object({
  kind: z.enum(WORKLOAD_KINDS),
  uuid: z.string(),
  name: z.string(),
  /** The first part of the status, such as `running`. Missing if the token may write but not read. */
  state: z.string().optional(),
  /** Coolify's stored status or the containers said that the workload was up. */
  wasUp: z.boolean(),
  /** The containers or the log route contradicted the stored status, and `state` is what they suggest. */
  lagging: z.boolean().optional(),
  /** The stored status and its timestamp. */
  reading: z.string().optional(),
  updatedAt: z.string().optional(),
  image: z.object({ name: z.string(), tag: z.string() }).optional(),
  isCompose: z.boolean().optional(),
  /** A deployment removes the old containers before it starts the new ones. */
  stopsFirst: z.boolean().optional(),
  /** The revision that a deployment checks out: a pinned commit, or the head of a branch. */
  builds: z.string().optional(),
  containers: storedContainers.optional(),
});
export type WorkloadSnapshot = z.infer<typeof storedSnapshot>;

export const storedTransition = { state: storedSnapshot, receipt: storedWatch };

export async function readSnapshot(
  context: Context,
  kind: WorkloadKind,
  uuid: string,
): Promise<WorkloadSnapshot> {
  return takeSnapshot(context, kind, uuid, await ifReadable(readWorkload(context, kind, uuid)));
}

/** `row` is undefined if the token may not read. */
export async function takeSnapshot(
  context: Context,
  kind: WorkloadKind,
  uuid: string,
  row: Workload | undefined,
): Promise<WorkloadSnapshot> {
  if (!row) return { kind, uuid, name: uuid, wasUp: false };
  if (isStale(row)) {
    // Coolify would accept the request, and do nothing.
    const server = serverOf(row);
    throw new Problem(
      "conflict",
      `Coolify cannot reach the server of "${row.name}", so it could not act on it. Bring that server back first.`,
      { next: server && [{ tool: "get", args: { target: context.ref("coolify_server", server.uuid) } }] },
    );
  }
  const seen = await readContainersBefore(context, row);
  const state = seen.state ?? (await readCurrentState(context, kind, row, seen.containers?.hosts ?? []));
  return {
    kind,
    uuid,
    name: row.name,
    state,
    wasUp: isUp(row) || (seen.state === "running" && seen.isHealthy),
    lagging: state !== stateOf(row),
    reading: readingOf(row),
    updatedAt: row.updated_at ?? undefined,
    image: imageOf(row),
    isCompose: row.build_pack === "dockercompose",
    stopsFirst: kind !== "application" || !hasRollingUpdates(row),
    builds: revisionOf(row),
    containers: seen.containers,
  };
}

const fixedName = z.union([
  z.object({ is_consistent_container_name_enabled: z.literal([true, 1]) }),
  z.object({ custom_internal_name: z.string().min(1) }),
]);

/** Two containers cannot share a host port, a name or an address. */
export function hasRollingUpdates(row: Workload): boolean {
  const fixedAddress = String(row.custom_docker_run_options).includes("--ip");
  return !(
    row.build_pack === "dockercompose" ||
    row.ports_mappings ||
    fixedAddress ||
    fixedName.safeParse(row.settings).success
  );
}

/** `emptyHosts` are the Docker connections that were asked, and have none of the workload's containers. */
async function readCurrentState(
  context: Context,
  kind: WorkloadKind,
  row: Workload,
  emptyHosts: string[],
): Promise<string> {
  const stored = stateOf(row);
  if (stored !== "running" && stored !== "exited") return stored;
  const runs = await servesLog(context, kind, row);
  if (runs !== undefined) return runs ? "running" : "exited";
  if (stored === "exited" || emptyHosts.length === 0) return stored;
  return (await includesServerOf(context, emptyHosts, row).catch(() => false)) ? "exited" : stored;
}

function revisionOf(row: Workload): string | undefined {
  if (!isBuiltFromGit(row)) return undefined;
  const { git_commit_sha: pinned, git_branch: branch } = row;
  return pinned && pinned !== "HEAD" ? pinned : `the head of ${branch ?? "its branch"}`;
}

/** Only the status proves a stop, since the log route also finds no container when SSH fails. */
export function wasStopped({ state, lagging }: WorkloadSnapshot): boolean {
  return state === "exited" && !lagging;
}

export function stopCall({ kind, uuid }: WorkloadSnapshot): Call {
  return callTo(`coolify.stop_${kind}`, { uuid });
}

/** The plan that every start, stop and deploy shares. `after` is the requested state. */
export function prepareTransition<State extends WorkloadSnapshot>(
  context: Context,
  verb: string,
  state: State,
  after: string,
): Prepared<State> {
  return {
    title: `${verb} ${state.kind} ${state.name}`,
    target: context.ref(state.kind, state.uuid),
    diff: state.state === after ? [] : [{ field: "status", before: state.state, after }],
    interrupts: state.stopsFirst && state.state !== "exited",
    irreversible: state.state ? undefined : "This token may not read, so the state before is unknown.",
    state,
  };
}

/** Start and stop undo each other, as long as the workload is still in the `expected` state. */
export function undoBy<Args, State extends WorkloadSnapshot, Receipt>(
  verb: "start" | "stop",
  expected: string,
): Undo<Args, State, Receipt> {
  const opposite = ({ kind, uuid }: WorkloadSnapshot): Call => callTo(`coolify.${verb}_${kind}`, { uuid });
  return {
    calls: ({ state, delivery }) => (delivery === "unneeded" ? [] : [opposite(state)]),
    reactivate: async (_, { state, delivery }) => (delivery === "unneeded" ? {} : { call: opposite(state) }),
    async drift(context, { state }) {
      const row = await readWorkload(context, state.kind, state.uuid);
      const witness = await readWitness(context, containerQueryOf(row), state.containers);
      const now = witness ? summarizeState(witness.containers) : stateOf(row);
      return now === expected ? undefined : `"${row.name}" now reads ${witness ? now : statusOf(row)}.`;
    },
  };
}

/** The check for a start that was not sent, because the workload seemed to be running. */
export async function confirmRunning(
  context: Context,
  { kind, uuid, lagging, containers }: WorkloadSnapshot,
  { sentAt, receipt }: Sent<unknown, unknown, Watch>,
): Promise<Check<Watch>> {
  const row = await readWorkload(context, kind, uuid);
  const started = { kind, row, since: sentAt, wasUp: false, containers, replaces: "none" } as const;
  const witnessed = await checkByContainers(context, started, receipt ?? {});
  if (witnessed) return witnessed;
  if (lagging) return checkByStatus(context, started, receipt ?? {});
  const advice = isUp(row) ? "" : " It is not healthy: read its logs, or restart it.";
  return {
    status: stateOf(row) === "running" ? "confirmed" : "mismatch",
    message: `"${row.name}" was already running, and reads ${statusOf(row)}.${advice}`,
  };
}
