import * as z from "zod";
import { mapValues, pick } from "../../../core/collections.ts";
import type { JsonObject, NextCall } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../../provider-api/operation.ts";
import type { SequenceCall } from "../../../provider-api/sequence.ts";
import { jsonObject, storedNextCall } from "../../../provider-api/stored.ts";
import type { Check, Difference, Sent } from "../../../provider-api/write.ts";
import { differingFields, diffFields, includesValue } from "../../../provider-kit/compare.ts";
import type { Timeout } from "../../../provider-kit/deadline.ts";
import { describeDrift, judgeReadBack, toCheck } from "../../../provider-kit/read-back.ts";
import { listRecentActions } from "../api/actions.ts";
import { resolveChildId } from "../api/child-ids.ts";
import { displayName } from "../api/display-names.ts";
import type { ArgsOf, OperationName } from "../api/operation-names.ts";
import { dynamicRoute, type RouteName } from "../api/requests.ts";
import {
  type BaseRow,
  findRow,
  idFromArgs,
  pathArgsOf,
  type ResourceType,
  readRow,
} from "../api/resource-type.ts";
import {
  type Assessment,
  type Definition,
  toOperationInfo,
  withDanger,
  withNumericIds,
} from "./definition.ts";
import { describeLostPassword, findNewActions, reportUnknownActions } from "./lost-reply.ts";
import { sendMerged } from "./merge.ts";
import {
  checkRunningAction,
  followActions,
  mayStillSettle,
  READ_LAG_TIMEOUT,
  type Receipt,
  sendWrite,
  storedReceipt,
} from "./receipt.ts";
import { type RelativeCall, storedRelativeCall, toCall } from "./relative-call.ts";

export interface EditProposal extends Assessment {
  /** The resource's name replaces the first `%`, so free text must come after it. */
  title: string;
  /** The fields that `view` must show afterwards. Without them, only the Action can confirm the write. */
  wanted?: JsonObject;
  /** Fields that Hetzner changes too. They are shown and read back, but ignored for `unchanged` and for drift. */
  sideEffects?: JsonObject;
  /** Fields to add to the diff without reading them back. */
  alsoShown?: JsonObject;
  /** Replaces the diff between `view` and `wanted`. */
  diff?: Difference[];
  /** Send the write even if `view` already shows `wanted`, as with a restart. Its Action must then succeed too. */
  always?: boolean;
  /** Why a matching read-back does not prove that the write worked. */
  unprovable?: string;
  /** Body parameters that replace the arguments of the same name. */
  body?: JsonObject;
  /** Replaces the definition's route for this call. */
  route?: RouteName;
  /** The calls that undo the write. Leave it out if there are none. */
  inverse?: RelativeCall[];
  /** A call that follows the last of `inverse` even if that fails. */
  inverseCleanUp?: RelativeCall;
  /** The write depends on the server's operating system, so wait longer, and give this advice after the timeout. */
  slow?: { advice: string; next?: NextCall[] };
}

export interface EditDefinition<Row, Args> extends Definition<Args> {
  /** Picks the fields that the write changes. Their names are stored in the journal, and cannot be renamed. */
  view?(row: Row, args: Args): JsonObject;
  propose(row: Row, args: Args, context: Context, id: string): EditProposal | Promise<EditProposal>;
  /** The row to use while the resource does not exist, for writes that create or delete a record set. */
  emptyRow?(pathArgs: JsonObject): Row;
  /** Works out the path arguments, if the operation identifies its resource by other arguments. */
  resolvePath?(args: Args, context: Context): JsonObject | Promise<JsonObject>;
  /** The `command` of the write's Action. After a lost reply, it identifies a write that reads do not show. */
  command?: string;
  /** Builds the body from the latest row, for a write that replaces a whole list to change part of it. */
  merge?(row: Row, args: Args): JsonObject;
  expand?(context: Context, args: Args): Promise<SequenceCall[] | undefined>;
}

/** `EditProposal` explains the keys that have no comment. */
const storedState = z.object({
  id: z.string(),
  /** The resource's display name. */
  name: z.string(),
  /** The result of `view` before the write. */
  before: jsonObject,
  wanted: jsonObject.optional(),
  sideEffects: jsonObject.optional(),
  body: jsonObject.optional(),
  route: z.string().optional(),
  slow: z.object({ advice: z.string(), next: z.array(storedNextCall).optional() }).optional(),
  always: z.boolean().optional(),
  unprovable: z.string().optional(),
  inverse: z.array(storedRelativeCall),
  inverseCleanUp: storedRelativeCall.optional(),
  /** The id of the resource's newest Action before the write. */
  newestAction: z.number().optional(),
});
type State = z.output<typeof storedState>;

/** How long a server's operating system may take to react: two minutes by default. */
const GUEST_TIMEOUT: Timeout = { fixedMs: 1000, settlePeriods: 24 };

/** Builds a write to an existing resource. The hooks get the argument types of `id`, or else of `route`. */
export function edit<Row extends BaseRow, RouteId extends RouteName, Name extends OperationName = RouteId>(
  resourceType: ResourceType<Row>,
  definition: { route: RouteId; id?: Name } & EditDefinition<Row, ArgsOf<Name>>,
): WriteOperation {
  return dynamicEdit(resourceType, definition);
}

/** Builds an edit whose hooks only know the argument names at run time. */
export function dynamicEdit<Row extends BaseRow>(
  resourceType: ResourceType<Row>,
  definition: EditDefinition<Row, JsonObject>,
): WriteOperation {
  const { emptyRow, command, merge, expand } = definition;

  const read = async (context: Context, id: string) =>
    emptyRow
      ? ((await findRow(context, resourceType, id)) ?? emptyRow(pathArgsOf(resourceType, id)))
      : readRow(context, resourceType, id);
  const readView = async (context: Context, { state, args }: Sent<JsonObject, State, Receipt>) =>
    definition.view?.(await read(context, state.id), args) ?? {};

  async function check(context: Context, sent: Sent<JsonObject, State, Receipt>): Promise<Check<Receipt>> {
    const { state, delivery } = sent;
    const { id, name, slow } = state;
    const newActions =
      command && !sent.receipt && delivery === "unknown"
        ? await findNewActions(context, resourceType, id, command, state.newestAction)
        : undefined;
    const known = sent.receipt ?? newActions?.receipt;
    const { receipt, incomplete } = known ? await followActions(context, resourceType, known) : {};
    if (incomplete) return incomplete;
    const undecided =
      delivery === "unknown" && !receipt
        ? ((await checkRunningAction(context, resourceType, id)) ??
          reportUnknownActions(name, newActions?.others))
        : undefined;

    const needsAction = !state.wanted || state.always;
    if (needsAction && !receipt?.actions.length) {
      return undecided ?? { status: "untouched", message: `Hetzner has no new Action on the ${name}.` };
    }

    const current = state.wanted ? await readView(context, sent) : {};
    const wanted = { ...state.wanted, ...(state.wanted && delivery !== "unneeded" && state.sideEffects) };
    // A field that had no value before the write is missing from the stored view.
    const before = mapValues({ ...current, ...state.before }, (_, field) => state.before[field] ?? null);
    const readBack = judgeReadBack(current, { before, wanted, isEqual: includesValue });
    if (readBack.status === "confirmed") {
      if (state.unprovable) return { status: "unavailable", message: state.unprovable, receipt };
      const message = needsAction
        ? `Hetzner's Action on the ${name} succeeded.`
        : toCheck(name, readBack, delivery).message;
      const remedy = delivery === "unneeded" ? undefined : definition.lostPassword?.(sent.args);
      return { status: "confirmed", message: message + describeLostPassword(receipt, remedy), receipt };
    }

    const [found, expected] = [current, wanted].map((each) => JSON.stringify(pick(each, readBack.differing)));
    const message = `The ${name} has ${found} instead of ${expected}.`;
    if (receipt && mayStillSettle(context, receipt, slow ? GUEST_TIMEOUT : READ_LAG_TIMEOUT)) {
      return { status: "pending", message, receipt };
    }
    const advice = receipt && slow ? { message: `${message} ${slow.advice}`, next: slow.next } : {};
    return undecided ?? { status: readBack.status, message, receipt, ...advice };
  }

  return defineWrite<JsonObject, State, Receipt>({
    ...toOperationInfo(resourceType, definition),
    stored: { state: storedState, receipt: storedReceipt },
    // An Action on a server can take minutes, and its lock must not delay a power-off.
    eventuallyConsistent: resourceType.kind !== "server",
    async prepare(context, args) {
      const pathArgs = await (definition.resolvePath?.(args, context) ??
        resolveChildId(context, resourceType, args));
      const id = idFromArgs(resourceType, pathArgs);
      const row = await read(context, id);
      const { title, alsoShown, diff, inverse, ...rest } = await definition.propose(row, args, context, id);
      const { wanted, sideEffects, always, unprovable, body, route, slow, inverseCleanUp, ...assessment } =
        rest;
      const before = definition.view?.(row, args) ?? {};
      const unchanged =
        wanted !== undefined && !always && differingFields(before, wanted, includesValue).length === 0;
      const after = { ...wanted, ...(!unchanged && sideEffects), ...alsoShown };
      const name = displayName(resourceType, row, id);
      const [newest] = command ? await listRecentActions(context, resourceType, id, { per_page: 1 }) : [];
      const proposed = { wanted, sideEffects, body, route, slow, always, unprovable, inverse: inverse ?? [] };
      return {
        irreversible: inverse ? undefined : "Hetzner has no operation that reverses it.",
        ...withDanger(definition, assessment),
        title: title.replace("%", () => name),
        target: context.ref(resourceType.kind, id),
        diff: diff ?? diffFields(before, after, includesValue),
        unchanged,
        state: { id, name, before, ...proposed, inverseCleanUp, newestAction: newest?.id },
      };
    },
    async send(context, args, state) {
      const route = dynamicRoute(state.route ?? definition.route);
      if (merge) return sendMerged(context, resourceType, state.id, route, (row) => merge(row, args));
      const parameters = { ...args, ...state.body, ...pathArgsOf(resourceType, state.id) };
      return (await sendWrite(context, route, withNumericIds(route, parameters))).receipt;
    },
    check,
    expand,
    issued: ({ issued }) => issued,
    undo: {
      calls({ state: { id, inverse, inverseCleanUp } }) {
        const complete = (call: RelativeCall) => toCall(pathArgsOf(resourceType, id), call);
        const cleanUp = inverseCleanUp && { ...complete(inverseCleanUp), within: true, cleansUp: true };
        return [...inverse.map(complete), ...(cleanUp ? [cleanUp] : [])];
      },
      async drift(context, sent) {
        const { name, wanted = {} } = sent.state;
        return describeDrift(name, await readView(context, sent), wanted, includesValue);
      },
    },
  });
}
