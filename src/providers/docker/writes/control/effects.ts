import type { Context } from "../../../../provider-api/context.ts";
import type { Prepared } from "../../../../provider-api/write.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import {
  describeHostAccess,
  findEngineProxy,
  findOrchestration,
  findOwnContainer,
} from "../shared/guards.ts";
import { isPartOfUpdate, unfinishedUpdate } from "../shared/leftovers.ts";
import { findPlatform } from "../shared/platforms.ts";
import { isActive, settingsOf } from "../shared/settings.ts";

export type ControlAction = "start" | "stop" | "restart";

type Effects = Omit<Prepared, "title" | "target" | "diff" | "state">;

/** Whether an action has anything to do for a container. A restart policy is already starting one that is `restarting`. */
export function isAffected(action: ControlAction, container: ContainerDetail): boolean {
  if (action === "start") return !isActive(container) || container.state === "paused";
  return action === "restart" || isActive(container);
}

/** The dangers and obstacles of an action on the containers that it affects. */
export async function describeEffects(
  context: Context,
  action: ControlAction,
  affected: ContainerDetail[],
): Promise<Effects> {
  const interrupted = action === "start" ? [] : affected.filter(isActive);
  const started = action === "stop" ? [] : affected.filter((each) => !isActive(each));
  const deleted = action === "stop" ? affected.filter((each) => settingsOf(each).HostConfig.AutoRemove) : [];
  const obstacles = [
    ...affected.map(findOrchestration),
    ...started.filter(isPartOfUpdate).map(({ name }) => unfinishedUpdate(context, name)),
    ...(await Promise.all(interrupted.map(findOwnContainer))),
    ...(action === "stop" ? affected.map((each) => findEngineProxy(context, each)) : []),
  ];
  const platforms = new Set(affected.flatMap(({ labels }) => findPlatform(labels)?.name ?? []));
  const wasPaused = action === "start" && affected.some(({ state }) => state === "paused");
  return {
    unchanged: affected.length === 0,
    obstacle: obstacles.find(Boolean),
    interrupts: interrupted.length > 0,
    dangers: [
      ...(interrupted.length > 1 ? [`Interrupts ${interrupted.map(({ name }) => name).join(", ")}.`] : []),
      ...deleted.map(
        ({ name }) => `${name} was run with --rm, so stopping it deletes it, with its anonymous volumes.`,
      ),
    ],
    // Callers who have just stopped such a container may undo that, since it only restores what ran before.
    rawDangers: started.flatMap((each) => describeHostAccess(each) ?? []),
    losesData: deleted.length > 0,
    irreversible:
      (deleted.length > 0 && "A deleted container cannot be restored.") ||
      (wasPaused && "Stackhand does not pause containers.") ||
      undefined,
    warnings: [...platforms].flatMap((name) =>
      action === "stop" ? `This bypasses ${name}, whose next deployment starts it again.` : [],
    ),
  };
}
