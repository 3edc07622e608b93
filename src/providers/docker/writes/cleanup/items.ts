import * as z from "zod";
import { undefinedOn } from "../../../../core/tolerate.ts";
import type { Container } from "../../../../provider-api/container-host.ts";
import type { Context } from "../../../../provider-api/context.ts";
import { listContainers } from "../../api/containers.ts";
import { listNetworks } from "../../api/networks.ts";
import { listOf } from "../../api/schema.ts";
import { listVolumes } from "../../api/volumes.ts";
import { findImage } from "../shared/images.ts";
import { allowing, deleteContainer } from "../shared/requests.ts";

/** The engine replies once the files are gone. */
export const MAX_DELETE_MS = 10 * 60_000;

/** Something to delete. A volume's id is its name. */
export const item = z.object({
  type: z.enum(["container", "image", "network", "volume"]),
  id: z.string(),
  name: z.string(),
  bytes: z.number().optional(),
  /** The engine otherwise deletes an image's untagged parents with it. */
  keepsParents: z.boolean().optional(),
});
export type Item = z.infer<typeof item>;

/** The running and stopped containers that use an item. The engine only protects a network for the running ones. */
export function usersOf({ type, id, name }: Item, containers: Container[]): Container[] {
  return containers.filter(({ imageId, mounts, networks }) => {
    if (type === "image") return imageId === id;
    if (type === "volume") return mounts.some(({ volume }) => volume === id);
    return type === "network" && networks.some((network) => [name, id].includes(network.name));
  });
}

const imageLayers = listOf(z.object({ Id: z.string(), ParentId: z.string().default("") }));

/** Maps every image, with the classic builder's intermediate ones, to its parent. The engine refuses to delete a parent. */
export async function readImageParents({ http }: Context): Promise<Map<string, string>> {
  const images = await http.json({ method: "GET", path: "/images/json", query: { all: true } }, imageLayers);
  return new Map(images.map(({ Id, ParentId }) => [Id, ParentId]));
}

/** Without force, the engine only deletes an image by its id if it has one name. */
async function deleteImage(context: Context, { id, keepsParents }: Item): Promise<void> {
  const { RepoTags = [], RepoDigests = [] } = (await findImage(context, id)) ?? {};
  const names = [...RepoTags, ...RepoDigests];
  const repositories = new Set(names.map((name) => name.replace(/@.*$|:[^:/]*$/, "")));
  const hasOneName = RepoTags.length <= 1 && repositories.size <= 1;
  for (const name of [...(hasOneName ? [] : names), id]) {
    const request = { method: "DELETE", path: "/images/{name}", params: { name: name.split("/") } } as const;
    await undefinedOn(
      context.http.send({
        ...request,
        query: { noprune: keepsParents },
        limits: allowing(context, MAX_DELETE_MS),
      }),
      "not_found",
    );
  }
}

/** Never forces, so the engine refuses an item that has come into use. */
export async function deleteItem(context: Context, item: Item): Promise<void> {
  const { type, id } = item;
  if (type === "container") return deleteContainer(context, id);
  if (type === "image") return deleteImage(context, item);
  const limits = allowing(context, MAX_DELETE_MS);
  await context.http.send({ method: "DELETE", path: `/${type}s/{id}`, params: { id }, limits });
}

const LIST_IDS: Record<Item["type"], (context: Context) => Promise<string[]>> = {
  container: async (context) => (await listContainers(context)).map(({ id }) => id),
  image: async (context) => [...(await readImageParents(context)).keys()],
  network: async (context) => (await listNetworks(context)).map(({ Id }) => Id),
  volume: async (context) => (await listVolumes(context)).map(({ Name }) => Name),
};

export async function findRemaining(context: Context, items: Item[]): Promise<Item[]> {
  const lists = [...new Set(items.map(({ type }) => type))].map(async (type) => {
    const ids = new Set(await LIST_IDS[type](context));
    return items.filter((each) => each.type === type && ids.has(each.id));
  });
  return (await Promise.all(lists)).flat();
}

/** In decimal units, as `docker system df` shows sizes. */
export function formatBytes(bytes: number): string {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${units[power]}`;
}
