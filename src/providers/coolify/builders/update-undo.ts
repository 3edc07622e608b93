import { mapValues, pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import { dynamicCall } from "../../../provider-api/call.ts";
import type { Undo } from "../../../provider-api/operation.ts";
import type { Sent } from "../../../provider-api/write.ts";
import { describeDrift } from "../../../provider-kit/read-back.ts";
import type { WriteDefinition } from "./definition.ts";
import { compareFields, isEqualIn } from "./fields.ts";
import { pathArguments, type RouteKey, routeOf } from "./request.ts";
import type { ResourceType } from "./resource-type.ts";
import { isNever, timingsOf, whyNoEffect } from "./timing.ts";
import { findUpdated, type UpdateReceipt, type UpdateState } from "./update-check.ts";

/** Converts a stored value to the route's type. Coolify returns some flags as numbers, and some ports as text. */
function toArgument(route: RouteKey, name: string, value: unknown): unknown {
  const types = [routeOf(route).body?.[name]?.type].flat();
  if (types.includes("boolean")) return Boolean(value);
  if (value === null) return null;
  if (types.includes("integer") || types.includes("number")) return Number(value);
  return types.includes("string") ? String(value) : value;
}

/** The arguments with which the same update restores the earlier values. */
export function inverseArguments(
  { param }: ResourceType,
  { route, timing }: WriteDefinition,
  state: UpdateState,
) {
  const { args, before, address } = state;
  return {
    ...pick(args, routeOf(route).required ?? []),
    ...pathArguments(route, args),
    ...pick(args, param ? [param] : []),
    ...address,
    ...mapValues(before, (value, name) => toArgument(route, name, value)),
    ...(timing && { as_given: true }),
  };
}

/** The state with the values that a half-done update left. A field that was not to change had its `wanted` value. */
function stateAsApplied({ state, receipt }: Sent<JsonObject, UpdateState, UpdateReceipt>): UpdateState {
  const left = receipt?.left ?? {};
  const before = { ...pick(state.wanted, Object.keys(left)), ...state.before };
  return { ...state, before, wanted: { ...state.wanted, ...left } };
}

export function undoOfUpdate(
  resourceType: ResourceType,
  definition: WriteDefinition & { timingExpires?: boolean },
): Undo<JsonObject, UpdateState, UpdateReceipt> {
  const { fields } = resourceType;
  return {
    calls(sent) {
      const state = stateAsApplied(sent);
      if (sent.receipt?.gone) return state.replace?.restore ? [state.replace.restore] : [];
      if (Object.keys(state.before).length === 0) return [];
      return [dynamicCall(`coolify.${definition.id}`, inverseArguments(resourceType, definition, state))];
    },
    async drift(context, sent) {
      if (sent.receipt?.gone) return undefined;
      const state = stateAsApplied(sent);
      const row = await findUpdated(context, resourceType, state);
      // After a partial write some fields still have their earlier value, which is not drift.
      const notAsBefore = compareFields(fields, state.before, row ?? {}).differing;
      const changed = describeDrift(state.name, row, pick(state.wanted, notAsBefore), isEqualIn(fields, row));
      if (changed || !row || !definition.timingExpires) return changed;

      const effective = notAsBefore.filter((name) => state.timings?.[name] && !isNever(state.timings[name]));
      const input = { context, row: { ...row, ...state.before }, stored: row, args: state.args };
      return whyNoEffect(await timingsOf(definition.timing ?? {}, effective, input))[0];
    },
  };
}
