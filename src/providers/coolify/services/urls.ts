import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { dangerOfUrls, normalizeUrls, storedUrls, urlsIn } from "../api/domains.ts";
import type { ArgsOf } from "../builders/definition.ts";
import type { FieldRule } from "../builders/fields.ts";
import { rowsIn } from "../builders/request.ts";
import { findRow } from "../builders/resource-type.ts";
import type { UpdateOperation } from "../builders/update.ts";
import type { UpdateState } from "../builders/update-check.ts";
import { workloadType } from "../workloads/resource-type.ts";

export type ServiceArgs = ArgsOf<"create_service" | "update_service">;

/** Reads only the containers that `wanted` names, since an update leaves the others' domains alone. */
function read(service: JsonObject, wanted: unknown): JsonObject[] {
  return rowsIn(service.applications)
    .filter(({ name }) => rowsIn(wanted).some((entry) => entry.name === name))
    .map((container) => ({ name: container.name, url: storedUrls(container) ?? "" }));
}

export const serviceUrlsRule: FieldRule = {
  read,
  normalize: (entries) =>
    rowsIn(entries)
      .map(({ name, url }) => `${name} ${normalizeUrls(url)}`)
      .sort(),
  danger: dangerOfUrls,
};

function urlsOf(entries: unknown, name: unknown): string {
  return normalizeUrls(rowsIn(entries).find((entry) => entry.name === name)?.url);
}

/** Coolify saves the entries one by one, so a container must release a domain before another one can take it. */
export function orderReleasesFirst(service: JsonObject, urls: unknown): JsonObject[] {
  const stored = read(service, urls);
  const takesFrom = (taker: JsonObject, giver: JsonObject) =>
    taker !== giver &&
    urlsIn(normalizeUrls(taker.url)).some((url) => urlsIn(urlsOf(stored, giver.name)).includes(url));
  const order = (waiting: JsonObject[]): JsonObject[] => {
    const free = waiting.filter((taker) => !waiting.some((giver) => takesFrom(taker, giver)));
    return free.length === 0 ? waiting : [...free, ...order(waiting.filter((one) => !free.includes(one)))];
  };
  return order(rowsIn(urls));
}

/** The update's state without the entries that Coolify skipped. */
async function withoutSkipped(context: Context, state: UpdateState): Promise<UpdateState> {
  const { args, before, wanted } = state;
  if (!before.urls) return state;
  const service = await findRow(context, workloadType("service"), args);
  const stored = read(service ?? {}, wanted.urls);
  const urls = rowsIn(wanted.urls).filter(({ name }) => urlsOf(stored, name) !== urlsOf(before.urls, name));
  return { ...state, wanted: { ...wanted, urls } };
}

/** Coolify skips an entry that it refuses and saves the others. A skipped entry must not count as drift. */
export function withPartialUndo(update: UpdateOperation): UpdateOperation {
  const { undo } = update;
  return {
    ...update,
    undo: undo && {
      ...undo,
      drift: async (context, sent) =>
        undo.drift(context, { ...sent, state: await withoutSkipped(context, sent.state) }),
    },
  };
}
