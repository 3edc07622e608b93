import { setTimeout as sleep } from "node:timers/promises";
import { Problem, toProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Route } from "../../../provider-kit/routes.ts";
import { type BaseRow, pathArgsOf, type ResourceType, readRow } from "../api/resource-type.ts";
import { checkRunningAction, type Receipt, sendWrite } from "./receipt.ts";

const MAX_PAUSE_MS = 2000;

/** Changes part of a list that Hetzner only replaces whole. Reads the list just before, to keep other clients' edits. */
export async function sendMerged<Row extends BaseRow>(
  context: Context,
  resourceType: ResourceType<Row>,
  id: string,
  route: Route,
  merge: (row: Row) => JsonObject,
): Promise<Receipt> {
  const row = await readWhenIdle(context, resourceType, id, route).catch((error: unknown) => {
    // A `ProviderProblem` would tell the engine that the write may have been sent.
    const { reason, message } = toProblem(error);
    throw new Problem(
      reason,
      `Nothing was sent: ${context.ref(resourceType.kind, id)} could not be read first. ${message}`,
    );
  });
  return (await sendWrite(context, route, { ...merge(row), ...pathArgsOf(resourceType, id) })).receipt;
}

/** Waits for running Actions, whose changes may only show when they end. The call's timeout limits the wait. */
async function readWhenIdle<Row extends BaseRow>(
  context: Context,
  resourceType: ResourceType<Row>,
  id: string,
  { method }: Route,
): Promise<Row> {
  let pause = 100;
  // A PUT starts no Action, and shows at once.
  while (method !== "PUT" && (await checkRunningAction(context, resourceType, id))) {
    await sleep(pause);
    pause = Math.min(pause * 2, MAX_PAUSE_MS);
  }
  return readRow(context, resourceType, id);
}
