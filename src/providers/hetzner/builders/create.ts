import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../../provider-api/operation.ts";
import { propertiesOf } from "../../../provider-api/schema.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import { recentActions } from "../api/actions.ts";
import { routeOf } from "../api/requests.ts";
import {
  addressOf,
  type BaseRow,
  baseRow,
  findRow,
  idIn,
  listRows,
  type ResourceType,
  resourceOf,
  stemOf,
} from "../api/resource-type.ts";
import {
  type Assessment,
  callOn,
  type Definition,
  headOf,
  type Inverse,
  nameOf,
  withDanger,
  withNumericIds,
} from "./definition.ts";
import { aboutLostSecret } from "./lost-reply.ts";
import { followActions, mayStillSettle, type Progress, sendWrite } from "./progress.ts";

export interface CreatePlan extends Assessment {
  title: string;
  /** Body parameters that replace the arguments of the same name. */
  body?: JsonObject;
}

export interface Creation<Row> extends Definition {
  /** The family whose id is in the path, if it is not the parent of what is made. */
  from?: ResourceType;
  plan(args: JsonObject, context: Context): CreatePlan | Promise<CreatePlan>;
  /** What is still missing before the new resource is of use. */
  awaiting?(row: Row, args: JsonObject): string | undefined;
  /** Tells it from what others create meanwhile, if it has no name. */
  isOurs?(row: Row, args: JsonObject): boolean;
  /** What later calls can add to it, which an undo must not delete unasked. */
  contents?(row: Row): unknown;
  /** The call that must come before it can be deleted, if it was made attached to something. */
  release?(args: JsonObject): Inverse | undefined;
}

interface State {
  body?: JsonObject;
  parentId?: string;
  /** The ids from which the new one must be told apart if the reply is lost. */
  earlier: string[];
}

/** Five minutes with the usual `settleMs`. */
const TIMEOUT_FACTOR = 60;

export function create<Row extends BaseRow>(
  resourceType: ResourceType<Row>,
  definition: Creation<Row>,
): WriteOperation {
  const route = routeOf(definition.route);
  const head = headOf(definition.from ?? resourceType, route, definition);

  async function candidates(context: Context, args: JsonObject, { body, parentId }: Omit<State, "earlier">) {
    const { name } = { ...args, ...body };
    const rows = await listRows(context, resourceType, parentId, { name });
    return rows.filter(({ row }) => definition.isOurs?.(row, args) ?? true);
  }

  /** A repeat would be a second bill, so a lost reply is settled by looking for what it made. */
  async function recover(context: Context, { args, state }: Sent<JsonObject, State, Progress>) {
    const fresh = (await candidates(context, args, state)).filter(({ id }) => !state.earlier.includes(id));
    return fresh.map(({ id }) => id);
  }

  /** The Actions of a lost reply. All on a new resource are its own, but a part shares its parent's history. */
  async function recoverProgress(context: Context, id: string): Promise<Progress> {
    const actions = await recentActions(
      context,
      resourceType,
      id,
      resourceType.parent ? { status: ["running"] } : {},
    );
    return { actions, issued: {} };
  }

  const contentsOf = (row: Row) => JSON.stringify([row.labels, definition.contents?.(row)]);

  async function check(context: Context, sent: Sent<JsonObject, State, Progress>): Promise<Check<Progress>> {
    const [id, ...rivals] = sent.receipt?.created ? [sent.receipt.created] : await recover(context, sent);
    if (id === undefined)
      return { status: "untouched", message: `There is no such new ${resourceType.noun}.` };
    if (rivals.length > 0) {
      const refs = [id, ...rivals].map((each) => context.ref(resourceType.kind, each));
      return {
        status: "unavailable",
        message: `Several are new, and any could be this one: ${refs.join(", ")}.`,
      };
    }

    const taken = { ...(sent.receipt ?? (await recoverProgress(context, id))), created: id };
    const { progress: receipt, unsettled } = await followActions(context, resourceType, taken);
    const target = context.ref(resourceType.kind, id);
    if (unsettled?.status === "pending") return { ...unsettled, target };

    const row = await findRow(context, resourceType, id);
    if (!row) {
      const gone = `Hetzner does not have the ${resourceType.noun} ${id}.`;
      const message = `${unsettled?.message ?? ""} ${gone}`.trim();
      return {
        status: unsettled ? "failed" : "mismatch",
        message,
        receipt,
        leftNothing: true,
      };
    }
    const name = nameOf(resourceType, row, id);
    if (unsettled) {
      const bill = definition.billed ? ", and is billed until it is deleted" : "";
      return {
        ...unsettled,
        target,
        message: `${unsettled.message} The ${name} exists as ${target}${bill}.`,
      };
    }

    const missing = definition.awaiting?.(row, sent.args);
    if (missing) {
      const waiting = mayStillSettle(context, receipt, TIMEOUT_FACTOR);
      return {
        status: waiting ? "pending" : "mismatch",
        message: `The ${name} exists, but ${missing}.`,
        receipt,
        target,
      };
    }
    const { status, addresses, details } = resourceOf(resourceType, { id, row });
    return {
      status: "confirmed",
      message: `The ${name} exists.${aboutLostSecret(receipt, definition.lostPassword?.(sent.args))}`,
      receipt: { ...receipt, contents: contentsOf(row) },
      target,
      data: {
        status,
        addresses: addresses.length > 0 ? addresses : undefined,
        ...details,
        created: undefined,
      },
    };
  }

  return defineWrite<JsonObject, State, Progress>({
    ...head,
    async prepare(context, args) {
      const parentId = resourceType.parent && idIn(resourceType.parent, args);
      const { title, body, ...assessment } = await definition.plan(args, context);
      const earlier = (await candidates(context, args, { body, parentId })).map(({ id }) => id);
      const [namesake] = earlier;
      if (args.name !== undefined && namesake !== undefined) {
        const ref = context.ref(resourceType.kind, namesake);
        throw new Problem("conflict", `${ref} already has this name. Choose another, or use that one.`);
      }
      const secret = propertiesOf(head.args).flatMap(([name, schema]) => (schema.secret ? [name] : []));
      const diff = Object.entries({ ...args, ...body })
        .filter(([field, value]) => value !== undefined && !route.params?.[field])
        .map(([field, after]) => ({ field, after, secret: secret.includes(field) }));
      return { ...withDanger(definition, assessment), title, diff, state: { body, parentId, earlier } };
    },
    async send(context, args, { body, parentId }) {
      const reply = await sendWrite(context, route, withNumericIds(route, { ...args, ...body }));
      const row = baseRow.safeParse(reply.body[resourceType.key ?? resourceType.kind]).data;
      const own = resourceType.idOf ? row?.name : row?.id;
      const created = own ? [parentId ?? [], own].flat().join("/") : undefined;
      return { ...reply.progress, created };
    },
    check,
    issued: ({ issued }) => issued,
    undo: {
      calls({ args, state, receipt }) {
        if (!receipt?.created) return [];
        const address = addressOf(resourceType, receipt.created);
        const deletion: Inverse = [`delete_${stemOf(resourceType)}`];
        const release = definition.release?.({ ...args, ...state.body });
        return (release ? [release, deletion] : [deletion]).map((inverse) => callOn(address, inverse));
      },
      async drift(context, { args, state, receipt }) {
        const row = await findRow(context, resourceType, receipt?.created ?? "");
        if (!row) return `The ${resourceType.noun} no longer exists.`;
        const { name } = { ...args, ...state.body };
        if (name !== undefined && row.name !== name) return `It has been renamed to "${row.name}".`;
        const edited = receipt?.contents !== undefined && receipt.contents !== contentsOf(row);
        return edited
          ? `It has been edited since. hetzner.delete_${stemOf(resourceType)} deletes it anyway.`
          : undefined;
      },
    },
  });
}
