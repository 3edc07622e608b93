import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../../provider-api/operation.ts";
import { storedCall } from "../../../provider-api/stored.ts";
import { resolveChildId } from "../api/child-ids.ts";
import { displayName } from "../api/display-names.ts";
import { routeOf } from "../api/requests.ts";
import {
  type BaseRow,
  findRow,
  idFromArgs,
  pathArgsOf,
  type ResourceType,
  readRow,
  toResource,
} from "../api/resource-type.ts";
import { type Assessment, type Definition, toOperationInfo, withDanger } from "./definition.ts";
import { blockIfProtected } from "./obstacles.ts";
import {
  checkRunningAction,
  followActions,
  mayStillSettle,
  READ_LAG_TIMEOUT,
  type Receipt,
  sendWrite,
  storedReceipt,
} from "./receipt.ts";

export interface RemoveDefinition<Row> extends Pick<Definition, "route" | "summary" | "keywords"> {
  /** Says what the deletion destroys. */
  danger: string;
  losesData?: boolean;
  assess?(row: Row, context: Context, id: string): Assessment | Promise<Assessment>;
  /** The calls that recreate the resource. Only for one that holds no data and gets the same id again. */
  restore?(row: Row, id: string): Call[];
}

const storedState = z.object({
  id: z.string(),
  /** The resource's display name. */
  name: z.string(),
  restore: z.array(storedCall),
});
type State = z.output<typeof storedState>;

/** Builds a write that deletes a resource. */
export function remove<Row extends BaseRow>(
  resourceType: ResourceType<Row>,
  removal: RemoveDefinition<Row>,
): WriteOperation {
  const definition = { ...removal, removes: true, keywords: `remove destroy ${removal.keywords ?? ""}` };
  const route = routeOf(definition.route);

  return defineWrite<JsonObject, State, Receipt>({
    ...toOperationInfo(resourceType, definition),
    stored: { state: storedState, receipt: storedReceipt },
    async prepare(context, args) {
      const id = idFromArgs(resourceType, await resolveChildId(context, resourceType, args));
      const row = await readRow(context, resourceType, id);
      const name = displayName(resourceType, row, id);
      const protection = blockIfProtected(context, resourceType, { id, row });
      // Thrown and not returned as an obstacle, so that an undo is refused before its first step runs.
      if (protection) throw new Problem("conflict", protection.message, { next: protection.next });
      const restore = removal.restore?.(row, id) ?? [];
      const { links } = toResource(resourceType, { id, row });
      return {
        losesData: removal.losesData,
        irreversible:
          restore.length > 0 ? undefined : `Hetzner cannot restore a deleted ${resourceType.noun}.`,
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
      (await sendWrite(context, route, pathArgsOf(resourceType, id))).receipt,
    async check(context, { state, receipt: known }) {
      const { receipt, incomplete } = known ? await followActions(context, resourceType, known) : {};
      if (incomplete) return incomplete;
      const running = receipt
        ? undefined
        : await undefinedOn(checkRunningAction(context, resourceType, state.id), "not_found");
      if (!(await findRow(context, resourceType, state.id))) {
        return { status: "confirmed", message: `The ${state.name} is gone.`, receipt };
      }
      const message = `The ${state.name} still exists.`;
      const isLagging = receipt && mayStillSettle(context, receipt, READ_LAG_TIMEOUT);
      return running ?? { status: isLagging ? "pending" : "untouched", message, receipt };
    },
    undo: {
      calls: ({ state }) => state.restore,
      drift: async (context, { state }) =>
        (await findRow(context, resourceType, state.id)) ? `The ${state.name} exists again.` : undefined,
    },
  });
}
