import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { jsonObject } from "../../../provider-api/stored.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import { judgeReadBack, toCheck } from "../../../provider-kit/read-back.ts";
import { dropEmpty } from "./definition.ts";
import { compareFields, describeHidden, isEqualIn, valueIn } from "./fields.ts";
import { findRow, idOf, type ResourceType } from "./resource-type.ts";
import { awaitsDeployment, describeTimings, storedTimings } from "./timing.ts";
import { fieldsInTransit, requestPlan } from "./update-requests.ts";

export const updateState = requestPlan.extend({
  name: z.string(),
  args: jsonObject,
  wanted: jsonObject,
  /** The earlier values of the fields that change, except those that Coolify hid. */
  before: jsonObject,
  /** A variable's earlier `key` and `value`. A log may still show the value, and the key says whether it is secret. */
  variable: jsonObject.optional(),
  timings: storedTimings.optional(),
  /** The ref of the resource that must be deployed for the change to take effect. */
  target: z.string().optional(),
});
export type UpdateState = z.infer<typeof updateState>;

/** Null, unless the update stopped between two of its requests. */
export const updateReceipt = z
  .object({
    /** The record was deleted in order to be recreated, and the new one is missing. */
    gone: z.literal(true).optional(),
    /** The fields that were left with a temporary value, neither the earlier nor the wanted one. */
    left: jsonObject.optional(),
  })
  .nullable();
export type UpdateReceipt = z.infer<typeof updateReceipt>;

/** Finds the record after the write. If it was to be recreated, it may still exist under its old id. */
export async function findUpdated(
  context: Context,
  resourceType: ResourceType,
  { args, address }: UpdateState,
) {
  const updated = address && (await findRow(context, resourceType, { ...args, ...address }));
  return updated ?? findRow(context, resourceType, args);
}

function temporaryValuesIn({ fields }: ResourceType, state: UpdateState, row: JsonObject): JsonObject {
  const wanted = pick(state.wanted, fieldsInTransit(state));
  const notAsBefore = compareFields(fields, { ...wanted, ...state.before }, row).differing;
  const stranded = compareFields(fields, wanted, row).differing.filter((name) => notAsBefore.includes(name));
  return Object.fromEntries(stranded.map((name) => [name, valueIn(fields, row, name)]));
}

export async function checkUpdate(
  context: Context,
  resourceType: ResourceType,
  { state, delivery }: Sent<JsonObject, UpdateState, UpdateReceipt>,
  afterwards?: string,
): Promise<Check<UpdateReceipt>> {
  const { name, wanted, before, replace, unproven, timings = {} } = state;
  const row = await findUpdated(context, resourceType, state);
  if (!row && replace) {
    const message = `The ${name} was deleted in order to be recreated, but the new one is missing.`;
    return { status: "failed", message, receipt: { gone: true } };
  }
  if (!row) return { status: "mismatch", message: `The ${name} is gone.` };
  if (replace?.id === idOf(resourceType, row))
    return { status: "untouched", message: `The ${name} has not changed.` };

  const left = delivery === "unknown" ? temporaryValuesIn(resourceType, state, row) : {};
  if (Object.keys(left).length > 0) {
    const message = `The ${name} was changed only in part, and has neither the earlier nor the new ${Object.keys(left).join(", ")}. Undo this before you deploy or try again: only undo brings back what was there.`;
    return { status: "failed", message, receipt: { left }, halfDone: true };
  }

  const readBack = judgeReadBack(row, { before, wanted, isEqual: isEqualIn(resourceType.fields, row) });
  const check = toCheck(name, readBack, delivery);
  if (check.status !== "confirmed") return check;
  if (delivery === "unneeded") {
    const caveat =
      awaitsDeployment(timings) && "Containers have the value only if they were deployed since it was set.";
    return { ...check, message: dropEmpty([check.message, caveat]).join(" ") };
  }
  const { hidden } = compareFields(resourceType.fields, wanted, row);
  const rest = hidden.length < Object.keys(wanted).length && "The rest reads back as requested.";
  const findings = hidden.length > 0 ? [describeHidden(hidden), rest] : [check.message, afterwards];
  return {
    status: hidden.length > 0 || unproven ? "unavailable" : "confirmed",
    message: dropEmpty([...findings, unproven, replace && "It was recreated, and has a new uuid."]).join(" "),
    data: replace && { uuid: idOf(resourceType, row) },
    ...describeTimings(timings, state.target),
  };
}
