import { emit } from "./events.ts";
import { parseReference, type Reference } from "./reference.ts";
import { Refusal } from "./refusal.ts";
import { type Image, isRunning, type Manifest, removeFrom, shortId, type World } from "./world.ts";

const findById = ({ state }: World, id: string) =>
  /^(sha256:)?[0-9a-f]{4,64}$/.test(id)
    ? state.images.find((image) => image.id.startsWith(`sha256:${id.replace("sha256:", "")}`))
    : undefined;

export function findImage(world: World, name: string): Image | undefined {
  const { full } = parseReference(name);
  const named = world.state.images.find(({ tags, digests }) => tags.includes(full) || digests.includes(full));
  return named ?? findById(world, name);
}

export function getImage(world: World, name: string): Image {
  const image = findImage(world, name);
  if (!image) throw new Refusal(404, `No such image: ${parseReference(name).full}`);
  return image;
}

/** The image that had the tag loses it, and stays on the host. */
export function tagImage({ state }: World, image: Image, tag: string): void {
  for (const other of state.images) removeFrom(other.tags, tag);
  image.tags.push(tag);
}

/** Undefined if the registry answers, but has no such image. */
export function askRegistry({ state }: World, { full }: Reference): Manifest | undefined {
  for (const [prefix, { status, message }] of state.registryErrors)
    if (full.startsWith(prefix)) throw new Refusal(status, message);
  return state.registry.get(full);
}

/** Puts a pulled image on the host. */
export function storeImage(world: World, reference: Reference, manifest: Manifest): Image {
  const { images } = world.state;
  const image = images.find(({ id }) => id === manifest.id) ?? { ...manifest, tags: [], digests: [] };
  if (!images.includes(image)) images.push(image);
  image.digests = [...new Set([...image.digests, `${reference.repository}@${manifest.digest}`])];
  if (reference.tag) tagImage(world, image, reference.full);
  return image;
}

/** A name removes that name, and the image only with its last tag. An id removes the image. */
export function removeImage(world: World, name: string, force: boolean) {
  const image = getImage(world, name);
  const id = shortId(image.id);
  const users = world.state.containers.filter(({ imageId }) => imageId === image.id);
  const [user] = users;
  const running = users.find(isRunning);
  const names = [...image.tags, ...image.digests];
  const repositories = new Set(names.map((one) => parseReference(one).repository));
  const hasOneName = image.tags.length <= 1 && repositories.size <= 1;
  const untag = (one: string) => {
    removeFrom(image.tags, one);
    removeFrom(image.digests, one);
    emit(world, "image", "untag", image.id, { name: image.id });
    return { Untagged: one };
  };
  const destroy = () => {
    removeFrom(world.state.images, image);
    emit(world, "image", "delete", image.id, { name: image.id });
    return { Deleted: image.id };
  };
  const conflict = (remedy: string, cause: string) =>
    new Refusal(409, `conflict: unable to delete ${id} (${remedy}) - ${cause}`);

  if (findById(world, name) === image) {
    if (running)
      throw conflict("cannot be forced", `image is being used by running container ${shortId(running.id)}`);
    if (user && !force)
      throw conflict("must be forced", `image is being used by stopped container ${shortId(user.id)}`);
    if (!hasOneName && !force)
      throw conflict("must be forced", "image is referenced in multiple repositories");
    return [...names.map(untag), destroy()];
  }

  if (user && hasOneName && !force)
    throw new Refusal(
      409,
      `conflict: unable to remove repository reference "${name}" (must force) - container ${shortId(user.id)} is using its referenced image ${id}`,
    );
  const { repository, full, tag } = parseReference(name);
  const removed = [untag(full)];
  const isInRepository = (one: string) => parseReference(one).repository === repository;
  if (tag && !image.tags.some(isInRepository))
    removed.push(...image.digests.filter(isInRepository).map(untag));
  const isKept = image.tags.length + image.digests.length > 0 || running || (user && !force);
  return isKept ? removed : [...removed, destroy()];
}
