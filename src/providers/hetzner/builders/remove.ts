import { hasReason, Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../../provider-api/operation.ts";
import { withPartId } from "../api/given-ids.ts";
import { routeOf } from "../api/requests.ts";
import {
  addressOf,
  type BaseRow,
  findRow,
  idIn,
  type ResourceType,
  readRow,
  resourceOf,
  stemOf,
} from "../api/resource-type.ts";
import { type Assessment, headOf, nameOf, withDanger } from "./definition.ts";
import { ifProtected } from "./obstacles.ts";
import { followActions, mayStillSettle, type Progress, sendWrite, stillAtWork } from "./progress.ts";

export interface Removal<Row> {
  summary: string;
  keywords?: string;
  /** What is lost with it. */
  danger: string;
  losesData?: boolean;
  assess?(row: Row, context: Context, id: string): Assessment | Promise<Assessment>;
  /** The calls that make its like again, for what is only configuration and keeps its id. */
  restore?(row: Row, address: JsonObject): Call[];
}

interface State {
  id: string;
  name: string;
  restore: Call[];
}

function unlessGone(error: unknown): undefined {
  if (!hasReason(error, "not_found")) throw error;
}

export function remove<Row extends BaseRow>(
  resourceType: ResourceType<Row>,
  removal: Removal<Row>,
): WriteOperation {
  const definition = {
    ...removal,
    removes: true,
    route: `delete_${stemOf(resourceType)}`,
    keywords: `remove destroy ${removal.keywords ?? ""}`,
  };
  const route = routeOf(definition.route);

  return defineWrite<JsonObject, State, Progress>({
    ...headOf(resourceType, route, definition),
    async prepare(context, args) {
      const id = idIn(resourceType, await withPartId(context, resourceType, args));
      const row = await readRow(context, resourceType, id);
      const name = nameOf(resourceType, row, id);
      const protection = ifProtected(context, resourceType, { id, row });
      // No step of an undo lifts a protection, so it must not start.
      if (protection) throw new Problem("conflict", protection.message, { next: protection.next });
      const restore = removal.restore?.(row, addressOf(resourceType, id)) ?? [];
      const { links } = resourceOf(resourceType, { id, row });
      return {
        losesData: removal.losesData,
        irreversible:
          restore.length > 0 ? undefined : `Hetzner cannot bring a deleted ${resourceType.noun} back.`,
        affects: links
          .filter(({ kind }) => kind !== resourceType.parent?.kind)
          .map((link) => context.ref(link.kind, link.id)),
        ...withDanger(definition, (await removal.assess?.(row, context, id)) ?? {}),
        title: `delete ${name}`,
        target: context.ref(resourceType.kind, id),
        diff: [{ field: "exists", before: true, after: false }],
        basis: restore,
        state: { id, name, restore },
      };
    },
    send: async (context, _, { id }) =>
      (await sendWrite(context, route, addressOf(resourceType, id))).progress,
    async check(context, { state, receipt: taken }) {
      const { progress: receipt, unsettled } = taken ? await followActions(context, resourceType, taken) : {};
      if (unsettled) return unsettled;
      const busy = receipt ? undefined : await stillAtWork(context, resourceType, state.id).catch(unlessGone);
      if (!(await findRow(context, resourceType, state.id))) {
        return { status: "confirmed", message: `The ${state.name} is gone.`, receipt };
      }
      const message = `The ${state.name} is still there.`;
      if (receipt)
        return { status: mayStillSettle(context, receipt) ? "pending" : "untouched", message, receipt };
      return busy ?? { status: "untouched", message };
    },
    undo: {
      calls: ({ state }) => state.restore,
      drift: async (context, { state }) =>
        (await findRow(context, resourceType, state.id)) ? `The ${state.name} exists again.` : undefined,
    },
  });
}
