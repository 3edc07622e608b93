import { pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import { dropEmpty } from "./definition.ts";
import { compareFields, describeHidden, valueIn } from "./fields.ts";
import { findRow, idOf, type ResourceType } from "./resource-type.ts";
import { awaitsDeployment, describeTimings, type Timings } from "./timing.ts";
import { type Delivery, fieldsInTransit } from "./update-requests.ts";

export interface UpdateState extends Delivery {
  name: string;
  /** The earlier values of the fields that change, as far as Coolify showed them. */
  before: JsonObject;
  /** A variable as it was. Its name tells whether the value, which a log may still show, is a secret. */
  variable?: JsonObject;
  timings?: Timings;
  /** The ref of what must be deployed for the change to take effect. */
  target?: string;
}

/** Only an update that stopped between its requests has one. */
export type UpdateReceipt = {
  /** The record was deleted to be replaced, and no new one was made. */
  gone?: true;
  /** The values that are neither the earlier nor the wanted ones. */
  left?: JsonObject;
} | null;

/** The record after the write. One that was to be replaced may still be there under its old id. */
export async function findUpdated(
  context: Context,
  resourceType: ResourceType,
  { args, address }: UpdateState,
) {
  const updated = address && (await findRow(context, resourceType, { ...args, ...address }));
  return updated ?? findRow(context, resourceType, args);
}

function leftInTransit({ fields }: ResourceType, state: UpdateState, row: JsonObject): JsonObject {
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
    const message = `The ${name} was deleted to be made anew, and the new one is missing.`;
    return { status: "failed", message, receipt: { gone: true } };
  }
  if (!row) return { status: "mismatch", message: `The ${name} is gone.` };
  if (replace?.id === idOf(resourceType, row))
    return { status: "untouched", message: `The ${name} is as it was.` };

  const left = delivery === "unknown" ? leftInTransit(resourceType, state, row) : {};
  if (Object.keys(left).length > 0) {
    const message = `The ${name} was changed only in part, and has neither the earlier nor the new ${Object.keys(left).join(", ")}. Undo this before you deploy or try again: only undo brings back what was there.`;
    return { status: "failed", message, receipt: { left }, halfDone: true };
  }

  const { differing, hidden } = compareFields(resourceType.fields, wanted, row);
  if (differing.length > 0) {
    const asBefore = compareFields(resourceType.fields, before, row).differing.length === 0;
    const message = `The ${name} does not have the ${differing.join(", ")} that was sent.`;
    return { status: asBefore ? "untouched" : "mismatch", message };
  }
  if (delivery === "unneeded") {
    const proviso =
      awaitsDeployment(timings) && "Containers have it only if they were deployed since it was set.";
    return {
      status: "confirmed",
      message: dropEmpty([`The ${name} was already as asked.`, proviso]).join(" "),
    };
  }
  const rest = hidden.length < Object.keys(wanted).length && "The rest reads back as asked.";
  const seen =
    hidden.length > 0 ? [describeHidden(hidden), rest] : [`The ${name} reads back as asked.`, afterwards];
  return {
    status: hidden.length > 0 || unproven ? "unavailable" : "confirmed",
    message: dropEmpty([...seen, unproven, replace && "It was made anew, and has a new uuid."]).join(" "),
    data: replace && { uuid: idOf(resourceType, row) },
    ...describeTimings(timings, state.target),
  };
}
