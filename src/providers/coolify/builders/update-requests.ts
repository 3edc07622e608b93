import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import { ProviderProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { compareFields, encodeArguments } from "./fields.ts";
import { callRoute, type Endpoint, pathArguments } from "./request.ts";
import { findRow, type ResourceType } from "./resource-type.ts";

export interface ExtraRequest {
  route: string;
  args: JsonObject;
}

/** What it takes, beyond storing the caller's values, for an update to take effect. It must survive JSON. */
export interface RequestPlan {
  /**
   * Fields that change along with the caller's, or in their place. They are read back and undone like those.
   * `undefined` keeps one of the caller's out of the request.
   */
  implied?: JsonObject;
  /** What Coolify wants in the request beside the fields that change. It is neither shown nor read back. */
  also?: JsonObject;
  /** Requests that follow the update's own. */
  after?: ExtraRequest[];
  /** Fields that Coolify may overwrite while it saves the others. They are then sent again, last. */
  overwritten?: string[];
  /** The arguments that find the record afterwards, where its id may not last. */
  address?: JsonObject;
  /** The record is deleted instead of updated, and the requests `after` make it anew. */
  replace?: {
    removal: ExtraRequest;
    id: unknown;
    /** Makes the earlier record again, should no new one come to be. */
    restore?: Call;
  };
  /** Why reading the record back does not prove that the change will take effect. */
  unproven?: string;
}

export interface Delivery extends RequestPlan {
  args: JsonObject;
  wanted: JsonObject;
}

export function sendRequest(context: Context, resourceType: ResourceType, { route, args }: ExtraRequest) {
  return callRoute(context, { route }, encodeArguments(resourceType.fields, route, args), z.unknown());
}

/** The fields that can have a third value, neither the earlier nor the wanted one, until the last request is done. */
export function fieldsInTransit({ after = [], overwritten = [] }: RequestPlan): string[] {
  return [...overwritten, ...after.flatMap(({ args }) => Object.keys(args))];
}

/** Sends an update with its further requests. Between them Coolify's record is wrong, so they go out together. */
export async function sendUpdate(
  context: Context,
  resourceType: ResourceType,
  endpoint: Endpoint,
  delivery: Delivery,
) {
  const { args, also, wanted, replace, after = [], overwritten = [] } = delivery;
  const { route } = endpoint;
  const hasLanded = async () => {
    const row = await findRow(context, resourceType, args);
    if (replace || !row) return Boolean(replace) && !row;
    return compareFields(resourceType.fields, wanted, row).differing.every((name) =>
      overwritten.includes(name),
    );
  };

  try {
    if (replace) await sendRequest(context, resourceType, replace.removal);
    else
      await callRoute(
        context,
        endpoint,
        encodeArguments(resourceType.fields, route, { ...args, ...also }),
        z.unknown(),
      );
  } catch (error) {
    const inDoubt = error instanceof ProviderProblem && error.impact !== "none";
    const hasMore = after.length + overwritten.length > 0;
    if (!(inDoubt && hasMore && (await hasLanded().catch(() => false)))) throw error;
  }

  try {
    for (const request of after) await sendRequest(context, resourceType, request);
    if (overwritten.length === 0) return;
    const row = await findRow(context, resourceType, { ...args, ...delivery.address }).catch(() => undefined);
    const kept = pick(wanted, overwritten);
    const { differing, hidden } = compareFields(resourceType.fields, kept, row ?? {});
    if (differing.length + hidden.length === 0) return;
    const address = { ...pathArguments(route, args), ...(replace && { ...also, uuid: row?.uuid }) };
    await sendRequest(context, resourceType, { route, args: { ...address, ...kept } });
  } catch (error) {
    throw markPartlySaved(error);
  }
}

/** A refusal that came when something was stored already, so that it must be read back. */
export function markPartlySaved(error: unknown): unknown {
  if (!(error instanceof ProviderProblem) || error.impact !== "none") return error;
  return new ProviderProblem(error.reason, error.message, { status: error.status, impact: "finished" });
}
