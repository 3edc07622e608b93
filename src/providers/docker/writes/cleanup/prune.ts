import * as z from "zod";
import { groupBy } from "../../../../core/collections.ts";
import { counted } from "../../../../core/counted.ts";
import { ProviderProblem } from "../../../../core/problem.ts";
import { valueOrProblem } from "../../../../core/tolerate.ts";
import type { Context } from "../../../../provider-api/context.ts";
import { defineWrite } from "../../../../provider-api/operation.ts";
import { readSizes } from "../../api/disk-usage.ts";
import { allowing, LONG_SEND, sendRequests } from "../shared/requests.ts";
import { deleteItem, findRemaining, formatBytes, type Item, item, MAX_DELETE_MS } from "./items.ts";
import { CATEGORIES, type Category, MAX_ITEMS_PER_TYPE, type Selection, selectUnused } from "./unused.ts";

/** Those of `docker system prune`. */
const DEFAULT_CATEGORIES: Category[] = ["containers", "dangling_images", "networks", "build_cache"];
/** Keeps the request's address well below the 1 MiB that the engine takes for all headers. */
const MAX_CACHE_RECORDS = 10_000;
const MAX_REFUSALS_SHOWN = 5;

const CATEGORY_DANGERS: Partial<Record<Category, string>> = {
  containers: "A deleted container's settings and log, and its files outside volumes, are lost.",
  platform_containers: "A platform has to deploy again before it can start a container that is deleted.",
  undo_images: "Updates that replaced these images can no longer be undone.",
  volumes:
    "The data in the volumes is lost. A volume also counts as unused while its compose project or platform has removed its containers.",
};
const SPARED: Partial<Record<Category, [noun: string, why: string]>> = {
  platform_containers: ["stopped container", "that a platform manages"],
  undo_images: ["image", "that the undo of an update needs"],
};

const state = z.object({
  items: z.array(item),
  cache: z.object({ ids: z.array(z.string()), bytes: z.number() }),
});
type State = z.infer<typeof state>;

/** A lower bound, since it leaves out the layers that several deleted images share. */
function describeItems({ items, cache }: State): string {
  const counts = [...groupBy(items, ({ type }) => [type])].map(([type, some]) => counted(some.length, type));
  if (cache.ids.length > 0) counts.push(counted(cache.ids.length, "build cache record"));
  const bytes = items.reduce((sum, { bytes = 0 }) => sum + bytes, cache.bytes);
  return `${counts.join(", ")}, freeing at least ${formatBytes(bytes)}`;
}

function describeSpared({ spared, postponed }: Selection): string[] {
  const sentences = Object.entries(SPARED).flatMap(([category, [noun, why]]) => {
    const count = spared.filter(({ categories }) => categories.some((each) => each === category)).length;
    return count > 0 ? `Keeps ${counted(count, noun)} ${why} (category "${category}").` : [];
  });
  if (postponed === 0) return sentences;
  return [
    ...sentences,
    `One call deletes the ${MAX_ITEMS_PER_TYPE} largest of each type. Prune again for ${postponed} more.`,
  ];
}

/** The engine takes one value for the filter `id`, and matches it as a regular expression. */
async function deleteCache(context: Context, ids: string[]): Promise<void> {
  const query = { all: true, filters: JSON.stringify({ id: [ids.join("|")] }) };
  await context.http.send({
    method: "POST",
    path: "/build/prune",
    query,
    limits: allowing(context, MAX_DELETE_MS),
  });
}

/** Goes on after a refusal, and returns the engine's reasons by id. */
async function deleteAll(context: Context, { items, cache }: State): Promise<Record<string, string>> {
  const refusals: Record<string, string> = {};
  for (const each of items) {
    const problem = await valueOrProblem(deleteItem(context, each));
    if (!(problem instanceof ProviderProblem)) continue;
    if (problem.status === undefined) throw problem;
    refusals[each.id] = problem.message;
  }
  if (cache.ids.length > 0) await deleteCache(context, cache.ids);
  return refusals;
}

async function countRemainingCache(context: Context, { ids }: State["cache"]): Promise<number> {
  if (ids.length === 0) return 0;
  const planned = new Set(ids);
  return (await readSizes(context, ["build-cache"])).BuildCache.filter(({ ID }) => planned.has(ID)).length;
}

function toRow({ type, name, bytes }: Item) {
  return { field: `${type} ${name}`, before: bytes === undefined ? "unused" : formatBytes(bytes) };
}

export const prune = defineWrite({
  ...LONG_SEND,
  id: "docker.prune_unused",
  summary: "Free disk space: delete stopped containers, and unused images, networks, build cache or volumes",
  keywords: "clean cleanup full dangling garbage reclaim",
  method: "DELETE",
  path: "/images/*",
  // A call that finds nothing to delete is no plan. Every other call has dangers.
  effect: "write",
  args: z.strictObject({ categories: z.array(z.enum(CATEGORIES)).min(1).default(DEFAULT_CATEGORIES) }),
  stored: { state, receipt: z.record(z.string(), z.string()) },

  async prepare(context, { categories }) {
    const selection = await selectUnused(context, categories);
    const { items, cache } = selection;
    cache.ids.splice(MAX_CACHE_RECORDS);
    for (const { name } of items) context.redactor.keepReadable(name);
    const hit = new Set(items.flatMap((each) => each.categories));
    const cacheRow = {
      field: `build cache (${counted(cache.ids.length, "record")})`,
      before: formatBytes(cache.bytes),
    };
    return {
      title: `prune ${categories.join(", ").replaceAll("_", " ")} on ${context.connection.name}`,
      diff: [...items.map(toRow), ...(cache.ids.length > 0 ? [cacheRow] : [])],
      basis: [items.map(({ id }) => id), cache.ids],
      unchanged: items.length + cache.ids.length === 0,
      dangers: [
        `Deletes ${describeItems(selection)}.`,
        ...[...hit].flatMap((each) => CATEGORY_DANGERS[each] ?? []),
      ],
      losesData: hit.has("volumes"),
      irreversible: "Deleted items cannot be restored.",
      warnings: describeSpared(selection),
      state: state.parse(selection),
    };
  },

  send: (outer, _args, planned) => sendRequests(outer, (context) => deleteAll(context, planned)),

  async check(context, { state: planned, delivery, receipt }) {
    if (delivery === "unneeded") return { status: "confirmed", message: "There is nothing to prune." };
    const [left, cacheLeft] = await Promise.all([
      findRemaining(context, planned.items),
      countRemainingCache(context, planned.cache),
    ]);
    if (left.length + cacheLeft === 0)
      return { status: "confirmed", message: `Deleted ${describeItems(planned)}.` };

    const total = planned.items.length + planned.cache.ids.length;
    const deleted = total - left.length - cacheLeft;
    const sentences = [
      `${deleted} of the ${total} planned items are deleted.`,
      ...left
        .slice(0, MAX_REFUSALS_SHOWN)
        .map(({ type, id, name }) => `The ${type} ${name} is still there. ${receipt?.[id] ?? ""}`.trim()),
      ...(cacheLeft > 0
        ? [`The build cache still has ${counted(cacheLeft, "planned record")}, which a build may be using.`]
        : []),
    ];
    const message = sentences.join(" ");
    if (receipt) return { status: "failed", reason: "conflict", message, leftNothing: deleted === 0 };
    return { status: deleted === 0 ? "untouched" : "mismatch", message };
  },
});
