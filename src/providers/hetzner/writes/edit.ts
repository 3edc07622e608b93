import { isDeepStrictEqual } from "node:util";
import type { Context } from "../../../catalog/context.ts";
import {
  type Check,
  type Difference,
  defineWrite,
  type Sent,
  type WriteOperation,
} from "../../../catalog/operation.ts";
import type { Fields, NextCall } from "../../../core/result.ts";
import { recentActions } from "../api/actions.ts";
import { addressOf, type BaseRow, type Family, findRow, idIn, readRow } from "../api/family.ts";
import { routeOf } from "../api/requests.ts";
import {
  type Assessment,
  type Definition,
  headOf,
  nameOf,
  withDanger,
  withNumericIds,
} from "./definition.ts";
import {
  followActions,
  mayStillSettle,
  type Progress,
  satisfies,
  sendWrite,
  stillAtWork,
} from "./progress.ts";

/** An operation on the same resource, by upstream's id, with the arguments beside those in its path. */
export type Inverse = [operation: string, args?: Fields];

export interface EditPlan extends Assessment {
  /** With `%` where the resource's name goes. */
  title: string;
  /** What `view` must show afterwards. Without it only the Action can confirm the write. */
  wanted?: Fields;
  /** Shown in the diff, and not read back. */
  also?: Fields;
  /** Shown instead of the difference between `view` and `wanted`. */
  diff?: Difference[];
  /** It does something even if the resource is already as wanted, as a restart does, so its Action must succeed too. */
  always?: boolean;
  /** It also sets what `view` does not show, so it is sent even if the resource seems to be as wanted. */
  resend?: boolean;
  /** Why even a good read-back does not show that it worked. */
  unprovable?: string;
  /** Body parameters that replace the arguments of the same name. */
  body?: Fields;
  /** Sent instead of the definition's route. */
  route?: string;
  inverse?: Inverse[];
  /** It waits on the guest system, which takes far longer than Hetzner does. */
  slow?: { advice: string; next?: NextCall[] };
}

/** A write to a resource that exists. */
export interface Edit<Row> extends Definition {
  /** The part of the resource that the write is about. */
  view?(row: Row, args: Fields): Fields;
  plan(row: Row, args: Fields, context: Context, id: string): EditPlan | Promise<EditPlan>;
  /** Stands in for a resource that is absent before the write or after it, as a record set can be. */
  absent?(address: Fields): Row;
  /** For arguments that name the resource in another way than its path does. */
  locate?(args: Fields, context: Context): Fields | Promise<Fields>;
  /** The `command` of its Action, by which a write that leaves no other trace is found after a lost reply. */
  command?: string;
}

interface State extends Pick<EditPlan, "wanted" | "body" | "route" | "slow" | "always" | "unprovable"> {
  id: string;
  name: string;
  before: Fields;
  inverse: Inverse[];
  newestAction?: number;
}

/** Two minutes with the usual `settleMs`. */
const GUEST_PATIENCE_FACTOR = 24;

export function edit<Row extends BaseRow>(family: Family<Row>, definition: Edit<Row>): WriteOperation {
  const { absent, command } = definition;

  const read = async (context: Context, id: string) =>
    absent
      ? ((await findRow(context, family, id)) ?? absent(addressOf(family, id)))
      : readRow(context, family, id);
  const look = async (context: Context, { state, args }: Sent<Fields, State, Progress>) =>
    definition.view?.(await read(context, state.id), args) ?? {};

  /** The receipt that a lost reply would have given, if the write's Action can be found. */
  async function recover(context: Context, { id, newestAction = 0 }: State): Promise<Progress | undefined> {
    if (!command) return undefined;
    const actions = (await recentActions(context, family, id)).filter(
      (each) => each.id > newestAction && each.command === command,
    );
    return actions.length > 0 ? { actions, issued: {} } : undefined;
  }

  async function check(context: Context, sent: Sent<Fields, State, Progress>): Promise<Check<Progress>> {
    const { state, delivery } = sent;
    const { name, wanted, before, slow } = state;
    const taken = sent.receipt ?? (delivery === "unknown" ? await recover(context, state) : undefined);
    const { progress: receipt, unsettled } = taken ? await followActions(context, family, taken) : {};
    if (unsettled) return unsettled;

    const needsAction = !wanted || state.always;
    if (needsAction && !receipt?.actions.length) {
      const busy = await stillAtWork(context, family, state.id);
      if (!command)
        return busy ?? { status: "unavailable", message: `Nothing on ${name} would show this write.` };
      return busy ?? { status: "untouched", message: `Hetzner has no new Action ${command} on ${name}.` };
    }

    const seen = wanted ? await look(context, sent) : {};
    if (satisfies(seen, wanted)) {
      if (state.unprovable) return { status: "unavailable", message: state.unprovable, receipt };
      const done = delivery === "unneeded" ? "was already as asked" : "reads back as asked";
      const message = needsAction ? `Hetzner's Action on ${name} succeeded.` : `The ${name} ${done}.`;
      return { status: "confirmed", message, receipt };
    }

    const message = `The ${name} reads ${JSON.stringify(pick(seen, wanted))}, not ${JSON.stringify(wanted)}.`;
    if (receipt && mayStillSettle(context, receipt, slow ? GUEST_PATIENCE_FACTOR : 1)) {
      return { status: "pending", message, receipt };
    }
    const busy = receipt ? undefined : await stillAtWork(context, family, state.id);
    const status = isDeepStrictEqual(JSON.parse(JSON.stringify(seen)), before) ? "untouched" : "mismatch";
    return busy ?? { status, message: `${message} ${slow?.advice ?? ""}`.trim(), receipt, next: slow?.next };
  }

  return defineWrite<Fields, State, Progress>({
    ...headOf(family, routeOf(definition.route), definition),
    async prepare(context, args) {
      const id = idIn(family, (await definition.locate?.(args, context)) ?? args);
      const row = await read(context, id);
      const plan = await definition.plan(row, args, context, id);
      const {
        title,
        wanted,
        also,
        diff,
        always,
        resend,
        unprovable,
        body,
        route,
        inverse,
        slow,
        ...assessment
      } = plan;
      const name = nameOf(family, row, id);
      const before: Fields = JSON.parse(JSON.stringify(definition.view?.(row, args) ?? {}));
      const newestAction = command && (await recentActions(context, family, id, { per_page: 1 }))[0]?.id;
      return {
        irreversible: inverse ? undefined : "Hetzner has no way back from it.",
        ...withDanger(definition, assessment),
        title: title.replace("%", () => name),
        target: context.ref(family.kind, id),
        diff: diff ?? differences(before, { ...wanted, ...also }),
        unchanged: wanted !== undefined && !always && !resend && satisfies(before, wanted),
        state: {
          id,
          name,
          before,
          wanted,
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
      const parameters = withNumericIds(route, { ...args, ...state.body, ...addressOf(family, state.id) });
      return (await sendWrite(context, route, parameters)).progress;
    },
    check,
    issued: ({ issued }) => issued,
    undo: {
      calls: ({ state }) =>
        state.inverse.map(([operation, args]) => ({
          operation: `hetzner.${operation}`,
          args: { ...addressOf(family, state.id), ...args },
        })),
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

function differences(before: Fields, after: Fields): Difference[] {
  return Object.entries(after)
    .filter(([field, value]) => !satisfies(before[field], value))
    .map(([field, value]) => ({ field, before: before[field], after: value }));
}

/** The members of `record` that `like` has a value for. */
export function pick(record: Fields, like: Fields = {}): Fields {
  return Object.fromEntries(
    Object.keys(like).flatMap((key) => (like[key] === undefined ? [] : [[key, record[key]]])),
  );
}
