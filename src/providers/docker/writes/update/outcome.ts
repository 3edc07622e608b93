import * as z from "zod";
import { callTo } from "../../../../provider-api/call.ts";
import type { Context } from "../../../../provider-api/context.ts";
import type { Undo } from "../../../../provider-api/operation.ts";
import type { Check } from "../../../../provider-api/write.ts";
import { findContainerFault } from "../../../../provider-kit/containers/state.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { findContainer } from "../../api/containers.ts";
import { shortId } from "../../api/schema.ts";
import { judgeStart } from "../shared/coming-up.ts";
import { readUpdateLabel } from "../shared/update-label.ts";
import type { UpdateResult } from "./swap.ts";

/** The container that an update replaces. */
export const oldContainer = z.object({
  id: z.string(),
  name: z.string(),
  image: z.string(),
  imageId: z.string(),
});
export type OldContainer = z.infer<typeof oldContainer>;

export function describeImage({ image, imageId }: Pick<OldContainer, "image" | "imageId">): string {
  return `${image} (image ${shortId(imageId)})`;
}

/** Says how a container is doing now, as the end of a sentence about it. */
export function describeService(container: ContainerDetail): string {
  const fault = findContainerFault(container);
  const image = describeImage(container);
  if (!fault) return `serves with ${image}`;
  const isStopped = ["exited", "created"].includes(container.state) && !container.error;
  return `has ${image}, and ${isStopped ? "is stopped" : fault.text}`;
}

/** Judges the container that has the name now, which is not the old one. */
export async function checkReplacement(
  context: Context,
  old: OldContainer,
  named: ContainerDetail | undefined,
  sentAt: number,
): Promise<Check<UpdateResult>> {
  const label = named && readUpdateLabel(named);
  if (!named || label?.replaces !== old.id)
    return {
      status: "mismatch",
      message: `Something else has ${named ? "replaced" : "removed"} ${old.name}.`,
    };
  const receipt = { result: "updated", imageId: named.imageId } as const;
  const updated = `${old.name} was updated to ${describeImage(named)}.`;
  if (!label.wasRunning)
    return { status: "confirmed", receipt, message: `${updated} It stays stopped, so it is untested.` };
  // The old container is only deleted once the new one has stayed up.
  const start = await judgeStart(context, named, {
    since: sentAt,
    restarts: named.restarts,
    skipsSettling: true,
  });
  return { ...start, receipt, message: `${updated} ${start.message}` };
}

/** Describes a rollback, with the old container as it is now. `isDown` if that should serve and does not. */
export function describeRollback(
  old: ContainerDetail,
  result: Extract<UpdateResult, { result: "rolled_back" }>,
) {
  const { cause } = result;
  const isDown =
    result.old !== undefined && (result.old.status === "failed" || findContainerFault(old) !== undefined);
  const sentences = [
    // Only a container that was started has a log to report.
    cause?.data ? `The new image did not come up: ${cause.message}` : cause?.message,
    result.old?.status === "failed"
      ? `The old container is back, but does not come up either: ${result.old.message}`
      : `The old container ${result.old ? "is back, and " : ""}${describeService(old)}.`,
    cause?.data && "Anything that the new version wrote to its volumes stays.",
  ];
  const data = { ...cause?.data, untrusted_old_log: result.old?.data?.untrusted_log };
  return { isDown, message: sentences.filter(Boolean).join(" "), data };
}

/** Another update, to the old container's image. That image stays on the host until it is pruned. */
export const undoUpdate: Undo<unknown, { old: OldContainer }, UpdateResult> = {
  calls: ({ state: { old }, receipt }) =>
    receipt?.result === "updated"
      ? [callTo("docker.update_container", { container: old.name, image: old.image, image_id: old.imageId })]
      : [],
  async drift(context, { state: { old }, receipt }) {
    const named = await findContainer(context, old.name);
    if (!named) return `${old.name} no longer exists.`;
    const isAsLeft = receipt?.result === "updated" && named.imageId === receipt.imageId;
    return isAsLeft ? undefined : `${old.name} now has ${describeImage(named)}.`;
  },
};
