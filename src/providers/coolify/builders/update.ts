import { pick } from "../../../core/collections.ts";
import { Problem, ProviderProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { WriteOperation } from "../../../provider-api/operation.ts";
import type { SequenceCall } from "../../../provider-api/sequence.ts";
import { MASK } from "../../../redact/mask.ts";
import { DOCUMENT_FIELD } from "../secret-fields.ts";
import {
  type ArgsOf,
  extendPlan,
  type OperationName,
  type PlanExtras,
  type Resolved,
  resolveRow,
  type WriteDefinition,
  writeInfoOf,
} from "./definition.ts";
import { changesOf, compareFields, dangersOf, diffOf, ruleOf, storedFields, valueIn } from "./fields.ts";
import { describeOwner } from "./owner.ts";
import { bodyArguments } from "./request.ts";
import { nameOf, type ResourceType, targetOf } from "./resource-type.ts";
import { requireEffect, timingsOf } from "./timing.ts";
import {
  checkUpdate,
  type UpdateReceipt,
  type UpdateState,
  updateReceipt,
  updateState,
} from "./update-check.ts";
import { markPartlySaved, type RequestPlan, sendUpdate } from "./update-requests.ts";
import { inverseArguments, undoOfUpdate } from "./update-undo.ts";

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

  function whyIrreversible(state: UpdateState, hidden: string[]): string | undefined {
    if (hidden.length > 0) return `Coolify does not show the earlier ${hidden.join(", ")}.`;
    const issues = info.args.safeParse(inverseArguments(resourceType, definition, state)).error?.issues ?? [];
    const rejected = issues.map(({ path }) => String(path[0] ?? "state"));
    return rejected.length > 0
      ? `Coolify's API cannot set the earlier ${rejected.join(", ")} again.`
      : undefined;
  }

  async function prepare(context: Context, given: JsonObject) {
    const { row, args: requested } = await resolveRow(context, definition, resourceType, given);
    const requestedChanges = changesOf(fields, bodyOf(requested), row);
    if (Object.keys(storedFields(fields, bodyOf(requested))).length === 0) {
      throw new Problem("invalid_arguments", "Pass a field to change.");
    }
    const merged = { ...row, ...pick(requested, Object.keys(requested)) };
    const timingsFor = (names: string[]) =>
      timingsOf(timing, names, { context, row: merged, stored: row, args: requested });
    if (!requested.as_given) requireEffect(await timingsFor(requestedChanges.map(({ name }) => name)));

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
    const timings = await timingsFor(listed);
    const state: UpdateState = { ...steps, name, args, wanted, before, also, timings, target };
    if ("value" in before) state.variable = pick(row, ["key", "value"]);
    const titled = listed.filter((field) => requested[field] !== undefined);
    const owner = await describeOwner(context, resourceType, args);
    const plan = {
      title: `set ${(titled.length > 0 ? titled : listed).join(", ")} on ${name}${owner}`,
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
    undo: undoOfUpdate(resourceType, definition),
  };
}
