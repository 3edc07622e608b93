import type { Context } from "../../../catalog/context.ts";
import { type Call, defineWrite, type WriteOperation } from "../../../catalog/operation.ts";
import { hasReason, Problem } from "../../../core/problem.ts";
import type { Fields } from "../../../core/result.ts";
import {
  addressOf,
  type BaseRow,
  type Family,
  findRow,
  idIn,
  readRow,
  resourceOf,
  stemOf,
} from "../api/family.ts";
import { withPartId } from "../api/given-ids.ts";
import { routeOf } from "../api/requests.ts";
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
  restore?(row: Row, address: Fields): Call[];
}

interface State {
  id: string;
  name: string;
  restore: Call[];
}

function unlessGone(error: unknown): undefined {
  if (!hasReason(error, "not_found")) throw error;
}

export function remove<Row extends BaseRow>(family: Family<Row>, removal: Removal<Row>): WriteOperation {
  const definition = {
    ...removal,
    removes: true,
    route: `delete_${stemOf(family)}`,
    keywords: `remove destroy ${removal.keywords ?? ""}`,
  };
  const route = routeOf(definition.route);

  return defineWrite<Fields, State, Progress>({
    ...headOf(family, route, definition),
    async prepare(context, args) {
      const id = idIn(family, await withPartId(context, family, args));
      const row = await readRow(context, family, id);
      const name = nameOf(family, row, id);
      const protection = ifProtected(context, family, { id, row });
      // No step of an undo lifts a protection, so it must not start.
      if (protection) throw new Problem("conflict", protection.message, { next: protection.next });
      const restore = removal.restore?.(row, addressOf(family, id)) ?? [];
      const { links } = resourceOf(family, { id, row });
      return {
        losesData: removal.losesData,
        irreversible: restore.length > 0 ? undefined : `Hetzner cannot bring a deleted ${family.noun} back.`,
        affects: links
          .filter(({ kind }) => kind !== family.parent?.kind)
          .map((link) => context.ref(link.kind, link.id)),
        ...withDanger(definition, (await removal.assess?.(row, context, id)) ?? {}),
        title: `delete ${name}`,
        target: context.ref(family.kind, id),
        diff: [{ field: "exists", before: true, after: false }],
        basis: restore,
        state: { id, name, restore },
      };
    },
    send: async (context, _, { id }) => (await sendWrite(context, route, addressOf(family, id))).progress,
    async check(context, { state, receipt: taken }) {
      const { progress: receipt, unsettled } = taken ? await followActions(context, family, taken) : {};
      if (unsettled) return unsettled;
      const busy = receipt ? undefined : await stillAtWork(context, family, state.id).catch(unlessGone);
      if (!(await findRow(context, family, state.id))) {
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
        (await findRow(context, family, state.id)) ? `The ${state.name} exists again.` : undefined,
    },
  });
}
