import { pick } from "../../../core/collections.ts";
import { Problem, ProviderProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { dynamicCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { WriteOperation } from "../../../provider-api/operation.ts";
import type { SequenceCall } from "../../../provider-api/sequence.ts";
import type { Sent } from "../../../provider-api/write.ts";
import { describeDrift } from "../../../provider-kit/read-back.ts";
import { MASK } from "../../../redact/mask.ts";
import { DOCUMENT_FIELD } from "../secret-fields.ts";
import {
  type ArgsOf,
  extendPlan,
  type OperationName,
  type PlanExtras,
  type Resolved,
  resolveWrite,
  type WriteDefinition,
  writeInfoOf,
} from "./definition.ts";
import {
  changesOf,
  compareFields,
  dangersOf,
  diffOf,
  isEqualIn,
  ruleOf,
  storedFields,
  valueIn,
} from "./fields.ts";
import { describeOwner } from "./owner.ts";
import { bodyArguments, pathArguments, routeOf } from "./request.ts";
import { locateRow, nameOf, type ResourceType, targetOf } from "./resource-type.ts";
import { isNever, requireEffect, timingsOf, whyNoEffect } from "./timing.ts";
import {
  checkUpdate,
  findUpdated,
  type UpdateReceipt,
  type UpdateState,
  updateReceipt,
  updateState,
} from "./update-check.ts";
import { markPartlySaved, type RequestPlan, sendUpdate } from "./update-requests.ts";

export interface UpdateSteps extends RequestPlan {
  /**
   * Fields that change together with the caller's, or instead of them. They are read back and undone like those.
   * An undefined value keeps a field of the caller's out of the request.
   */
  implied?: JsonObject;
  planExtras?: PlanExtras;
}

interface UpdateHooks<Given, Args> {
  /** Returns fields that Coolify requires in the request, although they do not change. */
  also?(row: JsonObject, args: Args): JsonObject;
  /** Works out what else must be sent for the update to take effect. */
  steps?(context: Context, row: JsonObject, args: Args): Promise<UpdateSteps>;
  expand?(context: Context, given: Given): Promise<SequenceCall[] | undefined>;
  /** `changed` names the fields that get a new value. */
  assess?(context: Context, row: JsonObject, args: Args, changed: string[]): PlanExtras | Promise<PlanExtras>;
}

export interface UpdateDefinition<Given = JsonObject, Added = JsonObject>
  extends WriteDefinition<Given, Added>,
    UpdateHooks<Given, NoInfer<Resolved<Given, Added>>> {
  /** Coolify saves some fields before it validates others, so even a refused request must be read back. */
  savesInPart?: boolean;
  /** A field can stop taking effect, as a password does once its database has started. An undo is then refused. */
  timingExpires?: boolean;
  /** A sentence for the result of a confirmed write. Use it if no `timing` says when the write takes effect. */
  afterwards?: string;
}

export type UpdateOperation = WriteOperation<JsonObject, UpdateState, UpdateReceipt>;

export function update<Name extends OperationName, Added extends JsonObject>(
  resourceType: ResourceType,
  typed: { id: Name } & UpdateDefinition<ArgsOf<Name>, Added>,
): UpdateOperation {
  const definition: UpdateDefinition = typed;
  const { route, timing = {} } = definition;
  const { fields, param } = resourceType;
  const info = writeInfoOf(definition, resourceType, true);
  const bodyOf = (args: JsonObject) =>
    bodyArguments(route, { ...args, ...(param && { [param]: undefined }) });

  /** Converts a stored value to the route's type. Coolify returns some flags as numbers, and some ports as text. */
  function asArgument(name: string, value: unknown): unknown {
    const types = [routeOf(route).body?.[name]?.type].flat();
    if (types.includes("boolean")) return Boolean(value);
    if (value === null) return null;
    if (types.includes("integer") || types.includes("number")) return Number(value);
    return types.includes("string") ? String(value) : value;
  }

  function inverseArguments({ args, before, address: stableAddress }: UpdateState): JsonObject {
    const address = {
      ...pathArguments(route, args),
      ...pick(args, param ? [param] : []),
      ...stableAddress,
    };
    const required = pick(args, routeOf(route).required ?? []);
    const earlier = Object.entries(before).map(([name, value]) => [name, asArgument(name, value)]);
    return {
      ...required,
      ...address,
      ...Object.fromEntries(earlier),
      ...(definition.timing && { as_given: true }),
    };
  }

  function whyIrreversible(state: UpdateState, hidden: string[]): string | undefined {
    if (hidden.length > 0) return `Coolify does not show the earlier ${hidden.join(", ")}.`;
    const issues = info.args.safeParse(inverseArguments(state)).error?.issues ?? [];
    const rejected = issues.map(({ path }) => String(path[0] ?? "state"));
    return rejected.length > 0
      ? `Coolify's API cannot set the earlier ${rejected.join(", ")} again.`
      : undefined;
  }

  async function prepare(context: Context, given: JsonObject) {
    const located = await locateRow(
      context,
      resourceType,
      await resolveWrite(context, definition, resourceType, given),
    );
    const { row, args: requested } = located;
    const requestedChanges = changesOf(fields, bodyOf(requested), row);
    if (Object.keys(storedFields(fields, bodyOf(requested))).length === 0) {
      throw new Problem("invalid_arguments", "Pass a field to change.");
    }
    const subject = {
      context,
      row: { ...row, ...pick(requested, Object.keys(requested)) },
      stored: row,
      args: requested,
    };
    const names = requestedChanges.map(({ name }) => name);
    if (!requested.as_given) requireEffect(await timingsOf(timing, names, subject));

    const { planExtras, implied = {}, ...steps } = (await definition.steps?.(context, row, requested)) ?? {};
    const args = { ...requested, ...implied };
    const wanted = storedFields(fields, bodyOf(args));
    const { differing, hidden, changed } = compareFields(fields, wanted, row);
    const unchanged = changed.length === 0 && !steps.replace;
    const listed =
      changed.length > 0 ? changed : Object.keys({ ...storedFields(fields, bodyOf(requested)), ...wanted });
    const before = Object.fromEntries(
      differing.map((name) => [name, valueIn(fields, row, name, wanted[name])]),
    );
    // A document that Stackhand derived from the stored one may hold secrets, so show only the caller's own text.
    const shown = changesOf(fields, bodyOf(args), row).map((change) =>
      change.name in implied && DOCUMENT_FIELD.test(change.name)
        ? { ...change, after: requested[change.name] ?? MASK }
        : change,
    );
    const name = nameOf(resourceType, row);
    const target = targetOf(context, resourceType, args);
    const also = { ...definition.also?.(row, args), ...steps.also };
    const timings = await timingsOf(timing, listed, subject);
    const state: UpdateState = { ...steps, name, args, wanted, before, also, timings, target };
    if ("value" in before) state.variable = pick(row, ["key", "value"]);
    const titled = listed.filter((field) => requested[field] !== undefined);
    const plan = {
      title: `set ${(titled.length > 0 ? titled : listed).join(", ")} on ${name}${await describeOwner(context, resourceType, args)}`,
      target,
      diff: diffOf(context, fields, shown),
      basis: before,
      dangers: dangersOf(fields, requestedChanges),
      holds: Object.keys(row).flatMap((field) => (ruleOf(fields, field).secret ? String(row[field]) : [])),
      unchanged,
      irreversible: whyIrreversible(state, hidden),
      state,
    };
    const added = await definition.assess?.(context, row, args, changed);
    return extendPlan(definition, extendPlan(definition, plan, planExtras), added);
  }

  async function drift(context: Context, state: UpdateState) {
    const row = await findUpdated(context, resourceType, state);
    // After a partial write some fields still have their earlier value, which is not drift.
    const notAsBefore = compareFields(fields, state.before, row ?? {}).differing;
    const changed = describeDrift(state.name, row, pick(state.wanted, notAsBefore), isEqualIn(fields, row));
    if (changed || !row || !definition.timingExpires) return changed;
    const effective = notAsBefore.filter((name) => state.timings?.[name] && !isNever(state.timings[name]));
    const subject = { context, row: { ...row, ...state.before }, stored: row, args: state.args };
    return whyNoEffect(await timingsOf(timing, effective, subject))[0];
  }

  return {
    ...info,
    stored: { state: updateState, receipt: updateReceipt },
    expand: definition.expand,
    blockedByHalfDone: true,
    prepare,
    async send(context, _, state) {
      try {
        await sendUpdate(context, resourceType, definition, state);
        return null;
      } catch (error) {
        const refused = error instanceof ProviderProblem && (error.status === 409 || error.status === 422);
        throw refused && definition.savesInPart ? markPartlySaved(error) : error;
      }
    },
    check: (context, sent) => checkUpdate(context, resourceType, sent, definition.afterwards),
    undo: {
      calls(sent) {
        const state = stateAsApplied(sent);
        if (sent.receipt?.gone) return state.replace?.restore ? [state.replace.restore] : [];
        const hasInverse = Object.keys(state.before).length > 0;
        return hasInverse ? [dynamicCall(info.id, inverseArguments(state))] : [];
      },
      drift: async (context, sent) => (sent.receipt?.gone ? undefined : drift(context, stateAsApplied(sent))),
    },
  };
}

/** The state with the values that a half-done update left. If a field was not meant to change, `wanted` is its old value. */
function stateAsApplied({ state, receipt }: Sent<JsonObject, UpdateState, UpdateReceipt>): UpdateState {
  const left = receipt?.left ?? {};
  const before = { ...pick(state.wanted, Object.keys(left)), ...state.before };
  return { ...state, before, wanted: { ...state.wanted, ...left } };
}
