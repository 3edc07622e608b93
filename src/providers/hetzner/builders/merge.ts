import { setTimeout as sleep } from "node:timers/promises";
import { Problem, toProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Route } from "../../../provider-kit/routes.ts";
import { addressOf, type BaseRow, type ResourceType, readRow } from "../api/resource-type.ts";
import { type Progress, sendWrite, stillAtWork } from "./progress.ts";

const MAX_PAUSE_MS = 2000;

/** Sends a write that replaces a whole list to change a part of it. Somebody else's Action may be about to change that list. */
export async function sendMerged<Row extends BaseRow>(
  context: Context,
  resourceType: ResourceType<Row>,
  id: string,
  route: Route,
  merge: (row: Row) => JsonObject,
): Promise<Progress> {
  const row = await readAtRest(context, resourceType, id, route).catch((error: unknown) => {
    // As upstream's own problem it would leave the write in doubt.
    const { reason, message } = toProblem(error);
    throw new Problem(
      reason,
      `Nothing was sent: ${context.ref(resourceType.kind, id)} could not be read first. ${message}`,
    );
  });
  return (await sendWrite(context, route, { ...merge(row), ...addressOf(resourceType, id) })).progress;
}

/** A PUT shows at once, but what an Action changes may show only when it ends. The call's timeout ends the wait. */
async function readAtRest<Row extends BaseRow>(
  context: Context,
  resourceType: ResourceType<Row>,
  id: string,
  { method }: Route,
): Promise<Row> {
  let pause = 100;
  while (method !== "PUT" && (await stillAtWork(context, resourceType, id))) {
    await sleep(pause);
    pause = Math.min(pause * 2, MAX_PAUSE_MS);
  }
  return readRow(context, resourceType, id);
}
