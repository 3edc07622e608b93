import * as z from "zod";
import { Problem } from "../../../../core/problem.ts";
import type { Context } from "../../../../provider-api/context.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { shortId } from "../../api/schema.ts";
import {
  digestsIn,
  findImage,
  type Image,
  isSameImageName,
  moveTag,
  parseReference,
} from "../shared/images.ts";
import { askRegistry, LOGIN_ADVICE, pullImage } from "./registry.ts";

/** The image that an update installs. With neither `imageId` nor `digest`, the name is pulled as it is. */
export const imageSource = z.object({
  /** The name that the new container gives its image. */
  name: z.string(),
  /** The image is on the host already. */
  imageId: z.string().optional(),
  digest: z.string().optional(),
  /** The image that the name pointed at before the update, and does again after a rollback. */
  tagWas: z.string().optional(),
  /** Why no registry was asked, or what it answered. */
  note: z.string().optional(),
});
export type ImageSource = z.infer<typeof imageSource>;

export function describeSource({ name, imageId, digest }: ImageSource): string {
  if (imageId) return `${name} (image ${shortId(imageId)})`;
  return digest && !name.includes("@") ? `${name} (digest ${shortId(digest)})` : name;
}

export async function requireImage(context: Context, id: string, consequence: string): Promise<Image> {
  const image = await findImage(context, id);
  if (image) return image;
  throw new Problem("not_found", `The image ${shortId(id)} is not on the host. ${consequence}`);
}

export function requireCurrentImage(context: Context, { name, imageId }: ContainerDetail): Promise<Image> {
  const consequence = `Without it, the settings of ${name} cannot be told from its image's. Recreate ${name} by hand.`;
  return requireImage(context, imageId, consequence);
}

/** Decides which image an update installs. No registry is asked for a name that the host has never pulled. */
export async function chooseSource(
  context: Context,
  container: ContainerDetail,
  wanted: { image?: string; image_id?: string },
): Promise<ImageSource> {
  const keepsName = isSameImageName(wanted.image ?? container.image, container.image);
  const name = (!keepsName && wanted.image) || container.image;
  const reference = parseReference(name);
  const current = await requireCurrentImage(context, container);
  const local = await findImage(context, reference.full);
  const known = local ?? (keepsName ? current : undefined);
  const base = { name, tagWas: known?.Id };

  if (wanted.image_id) {
    const image = await requireImage(
      context,
      wanted.image_id,
      'Pass "image" with its version or digest instead.',
    );
    return { ...base, imageId: image.Id };
  }
  if (reference.form !== "tag") {
    if (!wanted.image) {
      const message = `${container.name} is pinned to one image by its ${reference.form}. Pass "image" to choose another.`;
      throw new Problem("invalid_arguments", message);
    }
    if (reference.form === "digest" && !local) return { ...base, digest: reference.digest };
    return { ...base, imageId: (await requireImage(context, reference.full, "Pass its name instead.")).Id };
  }

  if (!known) return base;
  // A registry may have somebody else's image under the name of one that was built here.
  if (digestsIn(reference.repository, known).length === 0)
    return {
      ...base,
      imageId: known.Id,
      note: `${name} was built or loaded on the host, so no registry was asked.`,
    };

  const answer = await askRegistry(context, reference, Date.now() + context.connection.timeoutMs / 2);
  if (answer.status === "found") {
    const held = [local, current].find((image) =>
      digestsIn(reference.repository, image).includes(answer.digest),
    );
    return held ? { ...base, imageId: held.Id } : { ...base, digest: answer.digest };
  }
  const unanswered = `The registry could not be asked for ${name} (${answer.message}).`;
  if (!keepsName || known.Id !== current.Id)
    return { ...base, imageId: known.Id, note: `${unanswered} The host's own copy is used.` };
  if (answer.status === "private") throw new Problem("permission_denied", `${unanswered} ${LOGIN_ADVICE}`);
  if (answer.status === "missing")
    throw new Problem("not_found", `${unanswered} Pass "image" with a tag that it has.`);
  throw new Problem("upstream_error", `${unanswered} Check that the host can reach it.`);
}

/** Pulls the image if need be, and points its name at it. A digest is pulled, so the image is the one in the plan. */
export async function fetchImage(context: Context, source: ImageSource, replaced: Image): Promise<Image> {
  const reference = parseReference(source.name);
  let pulled = reference.full;
  if (!source.imageId && reference.form !== "id") {
    const version = source.digest ?? (reference.form === "tag" ? reference.tag : reference.digest);
    await pullImage(context, reference.repository, version, replaced);
    if (source.digest) pulled = `${reference.repository}@${source.digest}`;
  }
  const image = await findImage(context, source.imageId ?? pulled);
  if (!image) throw new Problem("not_found", `${describeSource(source)} is not on the host.`);
  await moveTag(context, source.name, image.Id);
  return image;
}
