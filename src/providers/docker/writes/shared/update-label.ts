import * as z from "zod";
import { tryParse } from "../../../../transport/reply.ts";
import { restartPolicy } from "./settings.ts";

export const UPDATE_LABEL = "stackhand.update";

/**
 * An update labels its new container with all that is needed to finish it or to roll it back. The label is written
 * before the old container is touched, so any process can resume from the engine's state alone.
 * Containers keep this label, so a new key must be optional.
 */
const updateLabel = z.object({
  /** The old container's id. */
  replaces: z.string(),
  /** The old container's image, which an undo needs. */
  previous: z.object({ name: z.string(), id: z.string() }),
  /** The image that the new container's image name points at after a rollback. */
  tagWas: z.string().optional(),
  wasRunning: z.boolean(),
  restartPolicy,
});
export type UpdateLabel = z.infer<typeof updateLabel>;

export function readUpdateLabel({ labels }: { labels: Record<string, string> }): UpdateLabel | undefined {
  const text = labels[UPDATE_LABEL];
  return text === undefined ? undefined : tryParse(text, updateLabel);
}
