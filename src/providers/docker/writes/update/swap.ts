import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { Problem, ProviderProblem } from "../../../../core/problem.ts";
import type { Context } from "../../../../provider-api/context.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { inspectContainer } from "../../api/containers.ts";
import { type StartCheck, startCheck, waitForStart } from "../shared/coming-up.ts";
import { findImage, moveTag } from "../shared/images.ts";
import { NEW_SUFFIX, OLD_SUFFIX } from "../shared/leftovers.ts";
import { deleteContainer, sendAction } from "../shared/requests.ts";
import { isActive, type RestartPolicy, settingsOf } from "../shared/settings.ts";
import { describeNewContainer, type NewContainer } from "./new-container.ts";
import { findUpdate, isSwapped, mayBeStopping, type Pair } from "./pair.ts";
import { fetchImage, type ImageSource, requireCurrentImage } from "./source.ts";

// The requests of an update, in an order that can end after any of them:
// - Each container is only deleted once the other has the name, and no volume is ever deleted.
// - The two containers never run together, nor would both be started if the engine restarted.
// - Everything that can be done while the old container serves is done before it stops, or after it is back.

export const updateResult = z.discriminatedUnion("result", [
  z.object({ result: z.literal("updated"), imageId: z.string() }),
  /** The pull brought the image that the container has. */
  z.object({ result: z.literal("current") }),
  /** `cause` is missing if an interrupted update was rolled back, and `old` if the old container was not started again. */
  z.object({ result: z.literal("rolled_back"), cause: startCheck.optional(), old: startCheck.optional() }),
]);
export type UpdateResult = z.infer<typeof updateResult>;

/** With these policies, a restart of the engine also starts a container that was stopped. */
const STARTS_WITH_ENGINE = ["always", "on-failure"];

async function rename({ http }: Context, { id }: { id: string }, name: string): Promise<void> {
  await http.send({ method: "POST", path: "/containers/{id}/rename", params: { id }, query: { name } });
}

async function setRestartPolicy(
  { http }: Context,
  container: ContainerDetail,
  policy: RestartPolicy,
): Promise<void> {
  if (isDeepStrictEqual(settingsOf(container).HostConfig.RestartPolicy, policy)) return;
  const json = { RestartPolicy: policy };
  await http.send({ method: "POST", path: "/containers/{id}/update", params: { id: container.id }, json });
}

/** The engine reserves neither ports nor addresses for a container until it starts. */
async function create({ http }: Context, name: string, { body, furtherNetworks }: NewContainer) {
  const request = { method: "POST", path: "/containers/create", query: { name }, json: body } as const;
  const { Id } = await http.json(request, z.object({ Id: z.string() }));
  for (const [network, EndpointConfig] of furtherNetworks) {
    const json = { Container: Id, EndpointConfig };
    await http.send({ method: "POST", path: "/networks/{network}/connect", params: { network }, json });
  }
  return Id;
}

/** Stops a container for good, and frees its name. The engine can refuse a new policy while a process is exiting. */
async function setAside(context: Context, container: ContainerDetail, name: string): Promise<void> {
  await sendAction(context, container, "stop");
  if (STARTS_WITH_ENGINE.includes(container.restartPolicy))
    await setRestartPolicy(context, container, { Name: "no", MaximumRetryCount: 0 });
  await rename(context, container, name);
}

async function restoreTag(context: Context, name: string, tagWas: string | undefined): Promise<void> {
  if (tagWas && (await findImage(context, tagWas))) await moveTag(context, name, tagWas);
}

/** Returns how the old container came up, if it had to be started. */
async function rollBack(context: Context, pair: Pair, isStopping: boolean): Promise<StartCheck | undefined> {
  const { name, old, fresh, label } = pair;
  if (fresh.name === name) await setAside(context, fresh, name + NEW_SUFFIX);
  if (old.name !== name) await rename(context, old, name);
  await setRestartPolicy(context, old, label.restartPolicy);
  const starts = label.wasRunning && (isStopping || !isActive(old));
  // If the engine refuses the start, the container's record has the error, and the rollback can still be completed.
  if (starts) await sendAction(context, old, isActive(old) ? "restart" : "start").catch(ignoreRefusal);
  const since = Date.now();
  await restoreTag(context, fresh.image, label.tagWas);
  await deleteContainer(context, fresh.id);
  return starts ? waitForStart(context, old, { since }) : undefined;
}

function ignoreRefusal(error: unknown): void {
  if (!(error instanceof ProviderProblem) || error.status === undefined || error.impact === "unknown")
    throw error;
}

async function requirePair(context: Context, name: string): Promise<Pair> {
  const { pair } = await findUpdate(context, name);
  if (!pair)
    throw new Problem("conflict", `Something else has removed a container of ${name} during its update.`);
  return pair;
}

/**
 * Keeps the new container if it is in place and comes up. Otherwise goes back to the old one.
 * An update may be resumed days later, so restarts before then do not count against the new container.
 */
export async function finishUpdate(context: Context, name: string, isResumed = false): Promise<UpdateResult> {
  const pair = await requirePair(context, name);
  const { old, fresh, label } = pair;
  const wasStarted = fresh.name === name && fresh.startedAt !== undefined;
  // The engine counts a restart at the exit, so one that it is waiting to make is already in the count.
  const earlierRestarts = fresh.restarts - (fresh.state === "restarting" ? 1 : 0);
  const watched = { since: Date.now(), restarts: isResumed ? earlierRestarts : 0 };
  const start = wasStarted ? await waitForStart(context, fresh, watched) : undefined;
  if (!isSwapped(pair) || start?.status === "failed") {
    const current = await requirePair(context, name);
    return {
      result: "rolled_back",
      cause: start,
      old: await rollBack(context, current, mayBeStopping(current)),
    };
  }
  await setRestartPolicy(context, fresh, label.restartPolicy);
  await deleteContainer(context, old.id);
  return { result: "updated", imageId: fresh.imageId };
}

export async function runUpdate(context: Context, id: string, source: ImageSource): Promise<UpdateResult> {
  const old = await inspectContainer(context, id);
  const oldImage = await requireCurrentImage(context, old);
  let hasBegunSwap = false;
  try {
    const image = await fetchImage(context, source, oldImage);
    if (image.Id === old.imageId && source.name === old.image) return { result: "current" };
    const description = describeNewContainer(old, { old: oldImage, new: image }, source);
    const fresh = await inspectContainer(context, await create(context, old.name + NEW_SUFFIX, description));
    hasBegunSwap = true;
    await setAside(context, old, old.name + OLD_SUFFIX);
    await rename(context, fresh, old.name);
    if (isActive(old)) await sendAction(context, fresh, "start");
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const { pair } = await findUpdate(context, old.name);
    // Without a reply, the engine may yet finish the pull or create the container.
    if (!pair && error instanceof ProviderProblem && error.impact === "unknown") throw error;
    if (!pair) await restoreTag(context, source.name, source.tagWas);
    const restarted = pair && (await rollBack(context, pair, hasBegunSwap && mayBeStopping(pair)));
    return { result: "rolled_back", cause: { status: "failed", message: error.message }, old: restarted };
  }
  return finishUpdate(context, old.name);
}
