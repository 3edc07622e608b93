import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import { type Call, defineWrite } from "../../../catalog/operation.ts";
import { pick } from "../../../core/collections.ts";
import type { Fields } from "../../../core/result.ts";
import { stillWaiting } from "../lifecycle/watch.ts";
import { type Assessment, assessed, resolveWrite, type WriteDefinition, writeHeadOf } from "./definition.ts";
import { type Family, findRow, listRows, locate, nameOf, targetOf } from "./family.ts";
import { ofOwner } from "./owner.ts";
import { call, routeOf } from "./request.ts";
import { describeTimings, type Timings } from "./timing.ts";

export interface Remove extends WriteDefinition {
  /** What goes with it. */
  danger: string;
  /** It can hold data, so deleting it is planned even as an undo. */
  losesData?: boolean;
  /** Coolify deletes it in a background job. */
  queued?: boolean;
  /** Containers keep it until they are deployed again. */
  awaitsDeployment?: boolean;
  assess?(context: Context, row: Fields, args: Fields): Assessment | Promise<Assessment>;
  /** The call that makes it again, where the row holds all that this takes. */
  restore?(row: Fields, args: Fields): Call | undefined;
}

interface State {
  name: string;
  args: Fields;
  label: unknown;
  restore?: Call;
}

export function remove(family: Family, definition: Remove) {
  const { noun, label = "name" } = family;
  const switches = Object.keys(routeOf(definition.route).query ?? {});
  return defineWrite<Fields, State, null>({
    ...writeHeadOf(definition, family),
    async prepare(context, given) {
      const { row, args } = await locate(
        context,
        family,
        await resolveWrite(context, definition, family, given),
      );
      const name = nameOf(family, row);
      const chosen = switches.filter((each) => args[each]);
      const restore = definition.restore?.(row, args);
      const plan = {
        title: `delete ${name}${await ofOwner(context, family, args)}${chosen.length > 0 ? ` with ${chosen.join(", ")}` : ""}`,
        target: targetOf(context, family, args),
        diff: [{ field: noun, before: pick(row, [family.key ?? "uuid", label]) }],
        removal: definition.danger,
        losesData: definition.losesData,
        irreversible: restore ? undefined : `Coolify cannot bring a deleted ${noun} back.`,
        state: { name, args, label: row[label], restore },
      };
      return assessed(
        { ...definition, danger: undefined },
        plan,
        await definition.assess?.(context, row, args),
      );
    },
    async send(context, _, { args }) {
      await call(context, definition, args, z.unknown());
      return null;
    },
    async check(context, sent) {
      const { name, args } = sent.state;
      if (!(await findRow(context, family, args))) {
        const timings: Timings = definition.awaitsDeployment ? { "its removal": "deployment" } : {};
        const effect = describeTimings(timings, targetOf(context, family, args));
        return { status: "confirmed", message: `The ${name} is gone.`, ...effect };
      }
      const message = `Coolify still has the ${name}.`;
      return definition.queued ? stillWaiting(context, sent, message) : { status: "untouched", message };
    },
    undo: definition.restore && {
      calls: ({ state }) => (state.restore ? [state.restore] : []),
      async drift(context, { state }) {
        const rows = await listRows(context, family, state.args);
        return rows.some((row) => row[label] === state.label) ? `There is a ${state.name} again.` : undefined;
      },
    },
  });
}
