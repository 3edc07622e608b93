import type { Context } from "../../../catalog/context.ts";
import type { Prepared, Undo } from "../../../catalog/operation.ts";
import { Problem } from "../../../core/problem.ts";
import { isStale, isUp, stateOf, statusOf } from "../api/status.ts";
import { ifReadable } from "../api/tolerate.ts";
import { readWorkload, serverOf, type WorkloadKind } from "../api/workloads.ts";

/** A workload before it is started, stopped or deployed. */
export interface Subject {
  kind: WorkloadKind;
  uuid: string;
  name: string;
  /** Absent when the token may act but not read. */
  state?: string;
  wasUp: boolean;
}

export async function readSubject(context: Context, kind: WorkloadKind, uuid: string): Promise<Subject> {
  const row = await ifReadable(readWorkload(context, kind, uuid));
  if (!row) return { kind, uuid, name: uuid, wasUp: false };
  if (isStale(row)) {
    // Coolify would accept the request all the same.
    const server = serverOf(row);
    throw new Problem(
      "conflict",
      `Coolify cannot reach the server of "${row.name}", so it could not act on it. Bring that server back first.`,
      { next: server && [{ tool: "get", args: { target: context.ref("coolify_server", server.uuid) } }] },
    );
  }
  return { kind, uuid, name: row.name, state: stateOf(row), wasUp: isUp(row) };
}

/** What every start, stop and deploy has in common. `after` is the state that it aims at. */
export function prepareTransition<State extends Subject>(
  context: Context,
  verb: string,
  state: State,
  after: string,
): Prepared<State> {
  return {
    title: `${verb} ${state.kind} ${state.name}`,
    target: context.ref(state.kind, state.uuid),
    diff: state.state === after ? [] : [{ field: "status", before: state.state, after }],
    irreversible: state.state ? undefined : "This token may not read, so the state before is unknown.",
    state,
  };
}

/** Start and stop undo each other, as long as the workload is still in the state that was `left`. */
export function undoBy<Args, State extends Subject, Receipt>(
  verb: string,
  left: string,
): Undo<Args, State, Receipt> {
  return {
    calls: ({ state, delivery }) =>
      delivery === "unneeded"
        ? []
        : [{ operation: `coolify.${verb}_${state.kind}`, args: { uuid: state.uuid } }],
    async drift(context, { state }) {
      const row = await readWorkload(context, state.kind, state.uuid);
      return stateOf(row) === left ? undefined : `"${row.name}" now reads ${statusOf(row)}.`;
    },
  };
}

export async function confirmRunning(context: Context, { kind, uuid }: Subject) {
  const row = await readWorkload(context, kind, uuid);
  const advice = isUp(row) ? "" : " It is not healthy, though: read its logs, or restart it.";
  return {
    status: stateOf(row) === "running" ? "confirmed" : "mismatch",
    message: `"${row.name}" was already running, and reads ${statusOf(row)}.${advice}`,
  } as const;
}
