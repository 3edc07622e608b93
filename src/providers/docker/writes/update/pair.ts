import { Problem } from "../../../../core/problem.ts";
import type { Context } from "../../../../provider-api/context.ts";
import type { Check } from "../../../../provider-api/write.ts";
import { findContainerFault } from "../../../../provider-kit/containers/state.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { findContainer } from "../../api/containers.ts";
import { NEW_SUFFIX, OLD_SUFFIX, resumeCall } from "../shared/leftovers.ts";
import { isActive } from "../shared/settings.ts";
import { readUpdateLabel, type UpdateLabel } from "../shared/update-label.ts";

/** The two containers of an update that has neither finished nor been rolled back. */
export interface Pair {
  /** The name that one of the two has in the end. */
  name: string;
  old: ContainerDetail;
  fresh: ContainerDetail;
  label: UpdateLabel;
}

/** The container with this name, and the unfinished update that it is part of. Either may be missing. */
export async function findUpdate(
  context: Context,
  name: string,
): Promise<{ named?: ContainerDetail; pair?: Pair }> {
  const [named, setAside, waiting] = await Promise.all(
    ["", OLD_SUFFIX, NEW_SUFFIX].map((suffix) => findContainer(context, name + suffix)),
  );
  const leftover = setAside ?? waiting;
  if (!leftover) return { named };
  const [old, fresh] = [setAside ?? named, waiting ?? named];
  const label = fresh && readUpdateLabel(fresh);
  if (old && fresh && label?.replaces === old.id) return { named, pair: { name, old, fresh, label } };
  const fix = named
    ? "Remove it with docker.remove_container."
    : `Run \`docker rename ${leftover.name} ${name}\` on the host.`;
  throw new Problem(
    "conflict",
    `${leftover.name} is left from an interrupted update, whose other container has since been removed. ${fix}`,
  );
}

/** Whether the update had put the new container in the old one's place, and had not begun to roll back. */
export function isSwapped({ name, fresh, label }: Pair): boolean {
  return fresh.name === name && (isActive(fresh) || !label.wasRunning);
}

/** The engine goes on with a stop after its client has died, and shows the container as running until then. */
export function mayBeStopping({ name, old, fresh }: Pair): boolean {
  return old.name === name && isActive(old) && fresh.startedAt === undefined;
}

function describeMember(container: ContainerDetail): string {
  if (container.state === "created" && !container.error) return `${container.name}, has not been started`;
  if (container.state === "exited") return `${container.name}, is stopped (exit code ${container.exitCode})`;
  return `${container.name}, ${findContainerFault(container)?.text ?? "runs"}`;
}

/** The answer of `check` if an update has left both containers. */
export function describePair(context: Context, pair: Pair): Check<never> {
  const { name, old, fresh, label } = pair;
  const isDown = label.wasRunning && old.state !== "running" && fresh.state !== "running";
  const sentences = [
    `The update stopped partway, and lost nothing.${isDown ? ` Nothing serves as ${name} now.` : ""}`,
    `The old container, ${describeMember(old)}${mayBeStopping(pair) ? ", but may be stopping" : ""}.`,
    `The new one, ${describeMember(fresh)}.`,
    `Resume the update to ${isSwapped(pair) ? "keep the new one if it is up, and else " : ""}go back to the old one.`,
  ];
  return {
    status: "failed",
    reason: "interrupted",
    message: sentences.join(" "),
    next: [resumeCall(context, name)],
  };
}
