import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { WriteOperation } from "../../../provider-api/operation.ts";
import { dangerOfUrls, sameUrls, storedUrls, urlsIn } from "../api/domains.ts";
import type { FieldRule } from "../builders/fields.ts";
import { rowsIn } from "../builders/request.ts";
import { findRow } from "../builders/resource-type.ts";
import { workloadType } from "../workloads/resource-type.ts";

/** Containers that are not named keep their domains. */
function read(service: JsonObject, wanted: unknown): JsonObject[] {
  return rowsIn(service.applications)
    .filter(({ name }) => rowsIn(wanted).some((entry) => entry.name === name))
    .map((container) => ({ name: container.name, url: storedUrls(container) ?? "" }));
}

export const serviceUrlsRule: FieldRule = {
  read,
  form: (entries) =>
    rowsIn(entries)
      .map(({ name, url }) => `${name} ${sameUrls(url)}`)
      .sort(),
  danger: dangerOfUrls,
};

function urlsOf(entries: unknown, name: unknown): string {
  return sameUrls(rowsIn(entries).find((entry) => entry.name === name)?.url);
}

/** Coolify saves entry by entry, so a container must give a domain up before its sibling can take it. */
export function orderReleasesFirst(service: JsonObject, urls: unknown): JsonObject[] {
  const stored = read(service, urls);
  const takesFrom = (taker: JsonObject, giver: JsonObject) =>
    taker !== giver &&
    urlsIn(sameUrls(taker.url)).some((url) => urlsIn(urlsOf(stored, giver.name)).includes(url));
  const order = (waiting: JsonObject[]): JsonObject[] => {
    const free = waiting.filter((taker) => !waiting.some((giver) => takesFrom(taker, giver)));
    return free.length === 0 ? waiting : [...free, ...order(waiting.filter((one) => !free.includes(one)))];
  };
  return order(rowsIn(urls));
}

/** The state of an update as if it had asked only for the entries that Coolify did not skip. */
async function withoutSkipped(context: Context, state: unknown): Promise<unknown> {
  if (!isJsonObject(state)) return state;
  const { args, before, wanted } = state;
  if (!(isJsonObject(args) && isJsonObject(before) && isJsonObject(wanted) && before.urls)) return state;
  const service = await findRow(context, workloadType("service"), args);
  const stored = read(service ?? {}, wanted.urls);
  const urls = rowsIn(wanted.urls).filter(({ name }) => urlsOf(stored, name) !== urlsOf(before.urls, name));
  return { ...state, wanted: { ...wanted, urls } };
}

/** Coolify skips a refused entry and saves the others. A container that is as it was has not changed since. */
export function withPartialUndo(update: WriteOperation): WriteOperation {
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
