import type { Container } from "../../../../provider-api/container-host.ts";
import type { Context } from "../../../../provider-api/context.ts";
import { listContainers } from "../../api/containers.ts";
import { readSizes, type Sizes, sizes } from "../../api/disk-usage.ts";
import { listNetworks, type Network } from "../../api/networks.ts";
import { shortId } from "../../api/schema.ts";
import { isPartOfUpdate, realName } from "../shared/leftovers.ts";
import { findPlatform } from "../shared/platforms.ts";
import { readUpdateLabel } from "../shared/update-label.ts";
import { type Item, readImageParents, usersOf } from "./items.ts";

export const CATEGORIES = [
  "containers",
  "platform_containers",
  "dangling_images",
  "unused_images",
  "undo_images",
  "networks",
  "build_cache",
  "anonymous_volumes",
  "volumes",
] as const;
export type Category = (typeof CATEGORIES)[number];

/** A plan lists every item, and has to stay readable. */
export const MAX_ITEMS_PER_TYPE = 100;
const BUILT_IN_NETWORKS = ["bridge", "host", "none", "podman", "docker_gwbridge"];

/** An item that nothing uses, with the categories that select it. */
export interface Candidate extends Item {
  categories: Category[];
}

/** Names the containers whose last update replaced this image. Undoing that update needs it. */
export function findUndoUsers(imageId: string, containers: Container[]): string[] {
  return containers.flatMap((each) => (readUpdateLabel(each)?.previous.id === imageId ? each.name : []));
}

/** Whether an undo needs one of the images that this image was built on. */
export function isBuiltOnUndoImage(
  id: string,
  parents: Map<string, string>,
  containers: Container[],
): boolean {
  const parent = parents.get(id);
  if (!parent) return false;
  return findUndoUsers(parent, containers).length > 0 || isBuiltOnUndoImage(parent, parents, containers);
}

export function isBuiltIn({ Name, Scope, ConfigOnly }: Network): boolean {
  return BUILT_IN_NETWORKS.includes(Name) || Scope === "swarm" || ConfigOnly === true;
}

function stoppedContainers(containers: Container[], { Containers }: Sizes): Candidate[] {
  const updating = new Set(containers.filter(isPartOfUpdate).map(({ name }) => realName(name)));
  return containers
    .filter(
      ({ state, name }) => ["created", "exited", "dead"].includes(state) && !updating.has(realName(name)),
    )
    .map(({ id, name, labels }) => ({
      type: "container",
      id,
      name,
      bytes: Containers.find(({ Id }) => Id === id)?.SizeRw ?? 0,
      categories: [findPlatform(labels) ? "platform_containers" : "containers"],
    }));
}

async function images(context: Context, containers: Container[], { Images }: Sizes): Promise<Candidate[]> {
  const parents = await readImageParents(context);
  const parentIds = new Set(parents.values());
  const kept = new Set(containers.map((each) => readUpdateLabel(each)?.previous.id));
  return Images.filter(({ Id }) => !parentIds.has(Id)).map(({ Id, RepoTags, Size, SharedSize }) => {
    const tags = RepoTags.filter((tag) => !tag.startsWith("<none>")).sort();
    const ordinary: Category[] = tags.length > 0 ? ["unused_images"] : ["unused_images", "dangling_images"];
    const name = tags.join(", ") || shortId(Id);
    return {
      type: "image",
      id: Id,
      name,
      bytes: Size - SharedSize,
      keepsParents: isBuiltOnUndoImage(Id, parents, containers),
      categories: kept.has(Id) ? ["undo_images"] : ordinary,
    };
  });
}

async function networks(context: Context): Promise<Candidate[]> {
  return (await listNetworks(context))
    .filter((network) => !isBuiltIn(network))
    .map(({ Id, Name }) => ({ type: "network", id: Id, name: Name, categories: ["networks"] }));
}

/** Coolify removes a container to stop it, so its volumes look unused. */
function volumes({ Volumes }: Sizes): Candidate[] {
  return Volumes.filter(({ Labels }) => !findPlatform(Labels)).map(({ Name, UsageData }) => ({
    type: "volume",
    id: Name,
    name: Name,
    bytes: UsageData?.Size ?? 0,
    categories: /^[0-9a-f]{64}$/.test(Name) ? ["volumes", "anonymous_volumes"] : ["volumes"],
  }));
}

export interface Selection {
  /** In an order in which they can be deleted. */
  items: Candidate[];
  /** The unused items that are in none of the categories. */
  spared: Candidate[];
  /** How many items of the categories are past `MAX_ITEMS_PER_TYPE`. */
  postponed: number;
  cache: { ids: string[]; bytes: number };
}

export async function selectUnused(context: Context, categories: readonly Category[]): Promise<Selection> {
  const wants = (noun: string) => categories.some((category) => category.includes(noun));
  const measured = ["container", "image", "volume", "build-cache"].filter((type) =>
    wants(type.replace("-", "_")),
  );
  const [containers, usage] = await Promise.all([
    listContainers(context),
    measured.length > 0 ? readSizes(context, measured) : sizes.parse({}),
  ]);
  const cache = wants("build_cache") ? usage.BuildCache.filter(({ InUse }) => !InUse) : [];
  // A shared record's files belong to an image.
  const cacheBytes = cache.reduce((sum, { Size, Shared }) => sum + (Shared ? 0 : Size), 0);
  const selection: Selection = {
    items: [],
    spared: [],
    postponed: 0,
    cache: { ids: cache.map(({ ID }) => ID).sort(), bytes: cacheBytes },
  };

  const select = (candidates: Candidate[], users: Container[]) => {
    const unused = candidates
      .filter((each) => usersOf(each, users).length === 0)
      .sort((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0) || a.name.localeCompare(b.name));
    const isWanted = (each: Candidate) => each.categories.some((category) => categories.includes(category));
    const wanted = unused.filter(isWanted);
    selection.items.push(...wanted.slice(0, MAX_ITEMS_PER_TYPE));
    selection.spared.push(...unused.filter((each) => !isWanted(each)));
    selection.postponed += Math.max(0, wanted.length - MAX_ITEMS_PER_TYPE);
  };
  if (wants("container")) select(stoppedContainers(containers, usage), []);
  const staying = containers.filter(({ id }) => !selection.items.some((each) => each.id === id));
  if (wants("image")) select(await images(context, containers, usage), staying);
  if (wants("network")) select(await networks(context), staying);
  // A stopped container's volume never goes in the same call as the container.
  if (wants("volume")) select(volumes(usage), containers);
  return selection;
}
