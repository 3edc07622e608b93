import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "../../../catalog/context.ts";
import type { Route } from "../../../catalog/routes.ts";
import { Problem, toProblem } from "../../../core/problem.ts";
import type { Fields } from "../../../core/result.ts";
import { addressOf, type BaseRow, type Family, readRow } from "../api/family.ts";
import { type Progress, sendWrite, stillAtWork } from "./progress.ts";

const LONGEST_PAUSE_MS = 2000;

/** The last write in line for each resource. */
const queues = new Map<string, Promise<unknown>>();

/**
 * Sends a write that replaces a whole list to change a part of it. Hetzner has no guard against a lost update,
 * so such writes to one resource take turns, and each builds its body on what the one before it left.
 */
export async function sendMerged<Row extends BaseRow>(
  context: Context,
  family: Family<Row>,
  id: string,
  route: Route,
  merge: (row: Row) => Fields,
): Promise<Progress> {
  async function send() {
    const row = await readAtRest(context, family, id, route);
    return (await sendWrite(context, route, { ...merge(row), ...addressOf(family, id) })).progress;
  }

  const ref = context.ref(family.kind, id);
  const turn = (queues.get(ref) ?? Promise.resolve()).then(send, send);
  queues.set(ref, turn);
  try {
    return await turn;
  } finally {
    if (queues.get(ref) === turn) queues.delete(ref);
  }
}

/** A PUT shows at once, but what an Action changes may show only when it ends. The call's timeout ends the wait. */
async function readAtRest<Row extends BaseRow>(
  context: Context,
  family: Family<Row>,
  id: string,
  { method }: Route,
): Promise<Row> {
  try {
    let pause = 100;
    while (method !== "PUT" && (await stillAtWork(context, family, id))) {
      await sleep(pause);
      pause = Math.min(pause * 2, LONGEST_PAUSE_MS);
    }
    return await readRow(context, family, id);
  } catch (error) {
    // As upstream's own problem it would leave the write in doubt.
    const { reason, message } = toProblem(error);
    throw new Problem(reason, `Nothing was sent: the ${family.noun} could not be read at rest. ${message}`);
  }
}
