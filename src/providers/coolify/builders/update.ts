import { pick } from "../../../core/collections.ts";
import { Problem, ProviderProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../../provider-api/operation.ts";
import type { Sent } from "../../../provider-api/write.ts";
import { MASK } from "../../../redact/mask.ts";
import { DOCUMENT_FIELD } from "../secret-fields.ts";
import {
  extendPlan,
  type PlanExtras,
  resolveWrite,
  type WriteDefinition,
  writeInfoOf,
} from "./definition.ts";
import { changesOf, compareFields, dangersOf, diffOf, ruleOf, storedFields, valueIn } from "./fields.ts";
import { describeOwner } from "./owner.ts";
import { bodyArguments, pathArguments, routeOf } from "./request.ts";
import { locateRow, nameOf, type ResourceType, targetOf } from "./resource-type.ts";
import { isNever, requireEffect, timingsOf, whyNoEffect } from "./timing.ts";
import { checkUpdate, findUpdated, type UpdateReceipt, type UpdateState } from "./update-check.ts";
import { markPartlySaved, type RequestPlan, sendUpdate } from "./update-requests.ts";

export interface Update extends WriteDefinition {
  /** What Coolify wants in the request beside the fields that change. It is neither shown nor read back. */
  also?(row: JsonObject, args: JsonObject): JsonObject;
  /** Its `assessment` is added to the plan. */
  steps?(
    context: Context,
    row: JsonObject,
    args: JsonObject,
  ): Promise<RequestPlan & { assessment?: PlanExtras }>;
  expand?: WriteOperation["expand"];
  /** `changed` names the fields that get another value. */
  assess?(
    context: Context,
    row: JsonObject,
    args: JsonObject,
    changed: string[],
  ): PlanExtras | Promise<PlanExtras>;
  /** Coolify saves some fields before it checks others, so even a refusal must be read back. */
  savesInPart?: boolean;
  /** A field can stop taking effect, as a login does once its database has started. An undo is then stale. */
  timingExpires?: boolean;
  /** Said after a write that was confirmed, where no `timing` tells when it takes effect. */
  afterwards?: string;
}

export function update(resourceType: ResourceType, definition: Update) {
  const { route, timing = {} } = definition;
  const { fields, param } = resourceType;
  const head = writeInfoOf(definition, resourceType, true);
  const bodyOf = (args: JsonObject) =>
    bodyArguments(route, { ...args, ...(param && { [param]: undefined }) });

  /** A flag that Coolify returns as a number, or a port as text, must go back as the route's type. */
  function asArgument(name: string, value: unknown): unknown {
    const types = [routeOf(route).body?.[name]?.type].flat();
    if (types.includes("boolean")) return Boolean(value);
    if (value === null) return null;
    if (types.includes("integer") || types.includes("number")) return Number(value);
    return types.includes("string") ? String(value) : value;
  }

  function inverseArguments({ args, before, address: lasting }: UpdateState): JsonObject {
    const address = {
      ...pathArguments(route, args),
      ...pick(args, param ? [param] : []),
      ...lasting,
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

  function obstacleToUndo(state: UpdateState, hidden: string[]): string | undefined {
    if (hidden.length > 0) return `Coolify does not show the earlier ${hidden.join(", ")}.`;
    const issues = head.args.safeParse(inverseArguments(state)).error?.issues ?? [];
    const stuck = issues.map(({ path }) => String(path[0] ?? "state"));
    return stuck.length > 0 ? `Coolify's API cannot set the earlier ${stuck.join(", ")} again.` : undefined;
  }

  async function prepare(context: Context, given: JsonObject) {
    const located = await locateRow(
      context,
      resourceType,
      await resolveWrite(context, definition, resourceType, given),
    );
    const { row, args: asked } = located;
    const own = changesOf(fields, bodyOf(asked), row);
    if (Object.keys(storedFields(fields, bodyOf(asked))).length === 0) {
      throw new Problem("invalid_arguments", "Pass a field to change.");
    }
    const subject = {
      context,
      row: { ...row, ...pick(asked, Object.keys(asked)) },
      stored: row,
      args: asked,
    };
    const names = own.map(({ name }) => name);
    if (!asked.as_given) requireEffect(await timingsOf(timing, names, subject));

    const { assessment, implied = {}, ...steps } = (await definition.steps?.(context, row, asked)) ?? {};
    const args = { ...asked, ...implied };
    const wanted = storedFields(fields, bodyOf(args));
    const { differing, hidden } = compareFields(fields, wanted, row);
    const changed = [...differing, ...hidden];
    const unchanged = changed.length === 0 && !steps.replace;
    const listed =
      changed.length > 0 ? changed : Object.keys({ ...storedFields(fields, bodyOf(asked)), ...wanted });
    const before = Object.fromEntries(
      differing.map((name) => [name, valueIn(fields, row, name, wanted[name])]),
    );
    // A document that Stackhand made from the stored one holds what is not the caller's to see.
    const shown = changesOf(fields, bodyOf(args), row).map((change) =>
      change.name in implied && DOCUMENT_FIELD.test(change.name)
        ? { ...change, after: asked[change.name] ?? MASK }
        : change,
    );
    const name = nameOf(resourceType, row);
    const target = targetOf(context, resourceType, args);
    const also = { ...definition.also?.(row, args), ...steps.also };
    const timings = await timingsOf(timing, listed, subject);
    const state: UpdateState = { ...steps, name, args, wanted, before, also, timings, target };
    if ("value" in before) state.variable = pick(row, ["key", "value"]);
    const titled = listed.filter((field) => asked[field] !== undefined);
    const plan = {
      title: `set ${(titled.length > 0 ? titled : listed).join(", ")} on ${name}${await describeOwner(context, resourceType, args)}`,
      target,
      diff: diffOf(context, fields, shown),
      basis: before,
      dangers: dangersOf(fields, own),
      holds: Object.keys(row).flatMap((field) => (ruleOf(fields, field).secret ? String(row[field]) : [])),
      unchanged,
      irreversible: obstacleToUndo(state, hidden),
      state,
    };
    const added = await definition.assess?.(context, row, args, changed);
    return extendPlan(definition, extendPlan(definition, plan, assessment), added);
  }

  async function drift(context: Context, state: UpdateState) {
    const row = await findUpdated(context, resourceType, state);
    if (!row) return `The ${state.name} is gone.`;
    // A write that went through in part left some fields as they were, which is no drift.
    const notAsBefore = compareFields(fields, state.before, row).differing;
    const moved = compareFields(fields, state.wanted, row).differing.filter((name) =>
      notAsBefore.includes(name),
    );
    if (moved.length > 0) return `Its ${moved.join(", ")} changed since.`;
    if (!definition.timingExpires) return undefined;
    const effective = notAsBefore.filter((name) => state.timings?.[name] && !isNever(state.timings[name]));
    const subject = { context, row: { ...row, ...state.before }, stored: row, args: state.args };
    return whyNoEffect(await timingsOf(timing, effective, subject))[0];
  }

  return defineWrite<JsonObject, UpdateState, UpdateReceipt>({
    ...head,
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
        const state = asLeft(sent);
        if (sent.receipt?.gone) return state.replace?.restore ? [state.replace.restore] : [];
        const hasInverse = Object.keys(state.before).length > 0;
        return hasInverse ? [{ operation: head.id, args: inverseArguments(state) }] : [];
      },
      drift: async (context, sent) => (sent.receipt?.gone ? undefined : drift(context, asLeft(sent))),
    },
  });
}

/** The update as it turned out. A field that it meant to keep had the wanted value before. */
function asLeft({ state, receipt }: Sent<JsonObject, UpdateState, UpdateReceipt>): UpdateState {
  const left = receipt?.left ?? {};
  const before = { ...pick(state.wanted, Object.keys(left)), ...state.before };
  return { ...state, before, wanted: { ...state.wanted, ...left } };
}
