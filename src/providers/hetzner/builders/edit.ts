import { isDeepStrictEqual } from "node:util";
import type { JsonObject, NextCall } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../../provider-api/operation.ts";
import type { Check, Difference, Sent } from "../../../provider-api/write.ts";
import { recentActions } from "../api/actions.ts";
import { withPartId } from "../api/given-ids.ts";
import { routeOf } from "../api/requests.ts";
import { addressOf, type BaseRow, findRow, idIn, type ResourceType, readRow } from "../api/resource-type.ts";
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
import { aboutLostSecret, findTraces, inDoubt } from "./lost-reply.ts";
import { sendMerged } from "./merge.ts";
import {
  followActions,
  mayStillSettle,
  type Progress,
  satisfies,
  sendWrite,
  stillAtWork,
} from "./progress.ts";

export interface EditPlan extends Assessment {
  /** The resource's name goes in place of the first `%`, so free text must come after that. */
  title: string;
  /** What `view` must show afterwards. Without it only the Action can confirm the write. */
  wanted?: JsonObject;
  /** What Hetzner does besides. It is shown and read back too, but is no reason to write, and may change later. */
  sideEffects?: JsonObject;
  /** Shown in the diff, and not read back. */
  also?: JsonObject;
  /** Shown instead of the difference between `view` and `wanted`. */
  diff?: Difference[];
  /** It does something even if the resource is already as wanted, as a restart does, so its Action must succeed too. */
  always?: boolean;
  /** Why even a good read-back does not show that it worked. */
  unprovable?: string;
  /** Body parameters that replace the arguments of the same name. */
  body?: JsonObject;
  /** Sent instead of the definition's route. */
  route?: string;
  inverse?: Inverse[];
  /** It waits on the guest system, which takes far longer than Hetzner does. */
  slow?: { advice: string; next?: NextCall[] };
}

/** A write to a resource that exists. */
export interface Edit<Row> extends Definition {
  /** The part of the resource that the write is about. */
  view?(row: Row, args: JsonObject): JsonObject;
  plan(row: Row, args: JsonObject, context: Context, id: string): EditPlan | Promise<EditPlan>;
  /** Stands in for a resource that is absent before the write or after it, as a record set can be. */
  absent?(address: JsonObject): Row;
  /** For arguments that name the resource in another way than its path does. */
  locate?(args: JsonObject, context: Context): JsonObject | Promise<JsonObject>;
  /** The `command` of its Action, by which a write that leaves no other trace is found after a lost reply. */
  command?: string;
  /** The body, for a write that replaces a whole list to change a part of it. */
  merge?(row: Row, args: JsonObject): JsonObject;
}

interface State
  extends Pick<EditPlan, "wanted" | "sideEffects" | "body" | "route" | "slow" | "always" | "unprovable"> {
  id: string;
  name: string;
  before: JsonObject;
  inverse: Inverse[];
  newestAction?: number;
}

/** Two minutes with the usual `settleMs`. */
const GUEST_TIMEOUT_FACTOR = 24;

export function edit<Row extends BaseRow>(
  resourceType: ResourceType<Row>,
  definition: Edit<Row>,
): WriteOperation {
  const { absent, command, merge } = definition;

  const read = async (context: Context, id: string) =>
    absent
      ? ((await findRow(context, resourceType, id)) ?? absent(addressOf(resourceType, id)))
      : readRow(context, resourceType, id);
  const look = async (context: Context, { state, args }: Sent<JsonObject, State, Progress>) =>
    definition.view?.(await read(context, state.id), args) ?? {};

  async function check(context: Context, sent: Sent<JsonObject, State, Progress>): Promise<Check<Progress>> {
    const { state, delivery } = sent;
    const { id, name, before, slow } = state;
    const wanted =
      state.wanted && delivery !== "unneeded" ? { ...state.wanted, ...state.sideEffects } : state.wanted;
    const traces =
      command && !sent.receipt && delivery === "unknown"
        ? await findTraces(context, resourceType, id, command, state.newestAction)
        : undefined;
    const taken = sent.receipt ?? traces?.receipt;
    const { progress: receipt, unsettled } = taken ? await followActions(context, resourceType, taken) : {};
    if (unsettled) return unsettled;
    const untraced = delivery === "unknown" && !receipt;
    const doubt = untraced
      ? ((await stillAtWork(context, resourceType, id)) ?? inDoubt(name, traces?.others))
      : undefined;

    const needsAction = !wanted || state.always;
    if (needsAction && !receipt?.actions.length) {
      return doubt ?? { status: "untouched", message: `Hetzner has no new Action on the ${name}.` };
    }

    const seen = wanted ? await look(context, sent) : {};
    if (satisfies(seen, wanted)) {
      if (state.unprovable) return { status: "unavailable", message: state.unprovable, receipt };
      const done = delivery === "unneeded" ? "was already as asked" : "reads back as asked";
      const message = needsAction ? `Hetzner's Action on the ${name} succeeded.` : `The ${name} ${done}.`;
      const remedy = delivery === "unneeded" ? undefined : definition.lostPassword?.(sent.args);
      return { status: "confirmed", message: message + aboutLostSecret(receipt, remedy), receipt };
    }

    const message = `The ${name} reads ${JSON.stringify(pick(seen, wanted))}, not ${JSON.stringify(wanted)}.`;
    if (receipt && mayStillSettle(context, receipt, slow ? GUEST_TIMEOUT_FACTOR : 1)) {
      return { status: "pending", message, receipt };
    }
    const status = isDeepStrictEqual(JSON.parse(JSON.stringify(seen)), before) ? "untouched" : "mismatch";
    const advice = receipt && slow ? { message: `${message} ${slow.advice}`, next: slow.next } : {};
    return doubt ?? { status, message, receipt, ...advice };
  }

  return defineWrite<JsonObject, State, Progress>({
    ...headOf(resourceType, routeOf(definition.route), definition),
    // An Action on a server can take minutes, and must not keep a power-off waiting.
    eventuallyConsistent: resourceType.kind !== "server",
    async prepare(context, args) {
      const id = idIn(
        resourceType,
        await (definition.locate?.(args, context) ?? withPartId(context, resourceType, args)),
      );
      const row = await read(context, id);
      const plan = await definition.plan(row, args, context, id);
      const { title, also, diff, inverse, ...rest } = plan;
      const { wanted, sideEffects, always, unprovable, body, route, slow, ...assessment } = rest;
      const before: JsonObject = JSON.parse(JSON.stringify(definition.view?.(row, args) ?? {}));
      const unchanged = wanted !== undefined && !always && satisfies(before, wanted);
      const name = nameOf(resourceType, row, id);
      const newestAction =
        command && (await recentActions(context, resourceType, id, { per_page: 1 }))[0]?.id;
      return {
        irreversible: inverse ? undefined : "Hetzner has no way back from it.",
        ...withDanger(definition, assessment),
        title: title.replace("%", () => name),
        target: context.ref(resourceType.kind, id),
        diff: diff ?? differences(before, { ...wanted, ...(unchanged ? {} : sideEffects), ...also }),
        unchanged,
        state: {
          id,
          name,
          before,
          wanted,
          sideEffects,
          body,
          route,
          slow,
          always,
          unprovable,
          inverse: inverse ?? [],
          newestAction: newestAction || undefined,
        },
      };
    },
    async send(context, args, state) {
      const route = routeOf(state.route ?? definition.route);
      if (merge) return sendMerged(context, resourceType, state.id, route, (row) => merge(row, args));
      const parameters = withNumericIds(route, {
        ...args,
        ...state.body,
        ...addressOf(resourceType, state.id),
      });
      return (await sendWrite(context, route, parameters)).progress;
    },
    check,
    issued: ({ issued }) => issued,
    undo: {
      calls: ({ state }) =>
        state.inverse.map((inverse) => callOn(addressOf(resourceType, state.id), inverse)),
      async drift(context, sent) {
        const { name, wanted } = sent.state;
        const seen = await look(context, sent);
        return satisfies(seen, wanted)
          ? undefined
          : `The ${name} now reads ${JSON.stringify(pick(seen, wanted))}.`;
      },
    },
  });
}

function differences(before: JsonObject, after: JsonObject): Difference[] {
  return Object.entries(after)
    .filter(([field, value]) => !satisfies(before[field], value))
    .map(([field, value]) => ({ field, before: before[field], after: value }));
}

/** The members of `record` that `like` has a value for. */
export function pick(record: JsonObject, like: JsonObject = {}): JsonObject {
  return Object.fromEntries(
    Object.keys(like).flatMap((key) => (like[key] === undefined ? [] : [[key, record[key]]])),
  );
}
