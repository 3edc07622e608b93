import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../../provider-api/operation.ts";
import { propertiesOf } from "../../../provider-api/schema.ts";
import { jsonObject } from "../../../provider-api/stored.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import type { Timeout } from "../../../provider-kit/deadline.ts";
import { findCreated } from "../../../provider-kit/lost-create.ts";
import { describeDrift } from "../../../provider-kit/read-back.ts";
import { listRecentActions } from "../api/actions.ts";
import { displayName } from "../api/display-names.ts";
import type { ArgsOf } from "../api/operation-names.ts";
import { type RouteName, routeOf } from "../api/requests.ts";
import {
  type BaseRow,
  baseRow,
  findRow,
  idFromArgs,
  listRows,
  pathArgsOf,
  type ResourceType,
  stemOf,
  toResource,
} from "../api/resource-type.ts";
import {
  type Assessment,
  type Definition,
  toOperationInfo,
  withDanger,
  withNumericIds,
} from "./definition.ts";
import { describeLostPassword } from "./lost-reply.ts";
import { followActions, mayStillSettle, type Receipt, sendWrite, storedReceipt } from "./receipt.ts";
import { dynamicRelativeCall, type RelativeCall, toCall } from "./relative-call.ts";

export interface CreateProposal extends Assessment {
  title: string;
  /** Body parameters that replace the arguments of the same name. */
  body?: JsonObject;
}

export interface CreateDefinition<Row, Args> extends Definition<Args> {
  /** The type whose id is in the path, if that is not the new resource's parent. */
  from?: ResourceType;
  propose(args: Args, context: Context): CreateProposal | Promise<CreateProposal>;
  /** Says why the new resource is not ready yet, as in "is initializing". */
  whyNotReady?(row: Row, args: Args): string | undefined;
  /** Whether a row matches the request. Needed after a lost reply, if the resource has no name. */
  matches?(row: Row, args: Args): boolean;
  /** The parts that later writes can change, such as rules. If they have changed, an undo is refused. */
  contents?(row: Row): unknown;
  /** The call that an undo makes before the deletion, if the resource was created attached to another. */
  detach?(args: Args): RelativeCall | undefined;
}

const storedState = z.object({
  body: jsonObject.optional(),
  parentId: z.string().optional(),
  /** The ids of the matching resources that existed before the write. */
  earlier: z.array(z.string()),
});
type State = z.output<typeof storedState>;

/** How long a new resource may take to become ready: five minutes by default. */
const READY_TIMEOUT: Timeout = { fixedMs: 1000, settlePeriods: 60 };

/** Builds a write that creates a resource. The hooks get the argument types of the route's operation. */
export function create<Row extends BaseRow, Name extends RouteName>(
  resourceType: ResourceType<Row>,
  typed: { route: Name } & CreateDefinition<Row, ArgsOf<Name>>,
): WriteOperation {
  const definition: CreateDefinition<Row, JsonObject> = typed;
  const { kind, noun } = resourceType;
  const route = routeOf(definition.route);
  const info = toOperationInfo(definition.from ?? resourceType, definition);
  const deletion = `delete_${stemOf(resourceType)}`;
  const serializeContents = (row: Row) => JSON.stringify([row.labels, definition.contents?.(row)]);

  async function listMatching(
    context: Context,
    args: JsonObject,
    { body, parentId }: Omit<State, "earlier">,
  ) {
    const { name } = { ...args, ...body };
    const rows = await listRows(context, resourceType, parentId, { name });
    return rows.filter(({ row }) => definition.matches?.(row, args) ?? true).map(({ id }) => id);
  }

  /** All Actions on a new resource are the create's. A child shares its parent's, so only running ones count. */
  async function rebuildReceipt(context: Context, id: string): Promise<Receipt> {
    const query = resourceType.parent ? { status: ["running"] } : {};
    return { actions: await listRecentActions(context, resourceType, id, query), issued: {} };
  }

  async function check(context: Context, sent: Sent<JsonObject, State, Receipt>): Promise<Check<Receipt>> {
    const { args, state } = sent;
    const created = await findCreated({
      noun,
      repliedId: sent.receipt?.created,
      earlierIds: state.earlier,
      listMatching: () => listMatching(context, args, state),
      describe: (id) => context.ref(kind, id),
    });
    if (created.check) return created.check;

    const { id } = created;
    const target = context.ref(kind, id);
    const known = sent.receipt ?? (await rebuildReceipt(context, id));
    const { receipt, incomplete } = await followActions(context, resourceType, { ...known, created: id });
    if (incomplete?.status === "pending") return { ...incomplete, target };

    const row = await findRow(context, resourceType, id);
    if (!row) {
      const message = `${incomplete?.message ?? ""} Hetzner does not have the ${noun} ${id}.`.trim();
      return { status: incomplete ? "failed" : "mismatch", message, receipt, leftNothing: true };
    }
    const name = displayName(resourceType, row, id);
    if (incomplete) {
      const bill = definition.billed ? ", and is billed until it is deleted" : "";
      return {
        ...incomplete,
        target,
        message: `${incomplete.message} The ${name} exists as ${target}${bill}.`,
      };
    }

    const notReady = definition.whyNotReady?.(row, args);
    if (notReady) {
      const status = mayStillSettle(context, receipt, READY_TIMEOUT) ? "pending" : "mismatch";
      return { status, message: `The ${name} exists, but ${notReady}.`, receipt, target };
    }
    const { status, addresses, details } = toResource(resourceType, { id, row });
    return {
      status: "confirmed",
      message: `The ${name} exists.${describeLostPassword(receipt, definition.lostPassword?.(args))}`,
      receipt: { ...receipt, contents: serializeContents(row) },
      target,
      data: {
        status,
        addresses: addresses.length > 0 ? addresses : undefined,
        ...details,
        created: undefined,
      },
    };
  }

  return defineWrite<JsonObject, State, Receipt>({
    ...info,
    creates: kind,
    stored: { state: storedState, receipt: storedReceipt },
    async prepare(context, args) {
      const parentId = resourceType.parent && idFromArgs(resourceType.parent, args);
      const { title, body, ...assessment } = await definition.propose(args, context);
      const earlier = await listMatching(context, args, { body, parentId });
      const [existing] = earlier;
      if (args.name !== undefined && existing !== undefined) {
        const ref = context.ref(kind, existing);
        throw new Problem(
          "conflict",
          `${ref} already has this name. Choose another name, or use that ${noun}.`,
        );
      }
      const secrets = propertiesOf(info.args).flatMap(([name, schema]) => (schema.secret ? [name] : []));
      const diff = Object.entries({ ...args, ...body })
        .filter(([field, value]) => value !== undefined && !route.params?.[field])
        .map(([field, after]) => ({ field, after, secret: secrets.includes(field) }));
      return { ...withDanger(definition, assessment), title, diff, state: { body, parentId, earlier } };
    },
    async send(context, args, { body, parentId }) {
      const reply = await sendWrite(context, route, withNumericIds(route, { ...args, ...body }));
      const row = baseRow.safeParse(reply.body[resourceType.key ?? kind]).data;
      const ownId = resourceType.ownId ? row?.name : row?.id;
      return { ...reply.receipt, created: ownId ? [parentId ?? [], ownId].flat().join("/") : undefined };
    },
    check,
    issued: ({ issued }) => issued,
    undo: {
      calls({ args, state, receipt }) {
        if (!receipt?.created) return [];
        const pathArgs = pathArgsOf(resourceType, receipt.created);
        const calls = [definition.detach?.({ ...args, ...state.body }), dynamicRelativeCall(deletion)];
        return calls.flatMap((call) => (call ? [toCall(pathArgs, call)] : []));
      },
      async drift(context, { args, state, receipt }) {
        const row = await findRow(context, resourceType, receipt?.created ?? "");
        const current = row && { name: row.name, configuration: serializeContents(row) };
        const { name } = { ...args, ...state.body };
        const drift = describeDrift(noun, current, { name, configuration: receipt?.contents });
        return drift && row ? `${drift} To delete it anyway, call hetzner.${deletion}.` : drift;
      },
    },
  });
}
