import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import { ProviderProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { jsonObject, storedCall } from "../../../provider-api/stored.ts";
import { compareFields, encodeArguments } from "./fields.ts";
import { callRoute, type Endpoint, pathArguments, routeKey } from "./request.ts";
import { findRow, type ResourceType } from "./resource-type.ts";

const extraRequest = z.object({ route: routeKey, args: jsonObject });
export type ExtraRequest = z.infer<typeof extraRequest>;

/** The work that an update needs, besides storing the caller's values, in order to take effect. */
export const requestPlan = z.object({
  /** Fields that Coolify requires in the request, although they do not change. They are not shown or read back. */
  also: jsonObject.optional(),
  /** Requests to send after the main one. */
  after: z.array(extraRequest).optional(),
  /** Fields that Coolify may overwrite while it saves the others. If it does, they are sent again at the end. */
  overwritten: z.array(z.string()).optional(),
  /** The arguments that find the record afterwards, if its id may change. */
  address: jsonObject.optional(),
  /** Delete the record instead of updating it. The `after` requests recreate it. */
  replace: z
    .object({
      removal: extraRequest,
      /** The id of the record that is deleted. */
      id: z.string(),
      /** Recreates the old record, if the new one could not be created. */
      restore: storedCall.optional(),
    })
    .optional(),
  /** Why reading the record back does not prove that the change will take effect. */
  unproven: z.string().optional(),
});
export type RequestPlan = z.infer<typeof requestPlan>;

export function sendRequest(context: Context, resourceType: ResourceType, { route, args }: ExtraRequest) {
  return callRoute(context, { route }, encodeArguments(resourceType.fields, route, args), z.unknown());
}

/** The fields that may have a temporary value, neither the earlier nor the wanted one, until the last request. */
export function fieldsInTransit({ after = [], overwritten = [] }: RequestPlan): string[] {
  return [...overwritten, ...after.flatMap(({ args }) => Object.keys(args))];
}

/** Sends an update and its extra requests in one step, because Coolify's record is inconsistent between them. */
export async function sendUpdate(
  context: Context,
  resourceType: ResourceType,
  endpoint: Endpoint,
  update: RequestPlan & { args: JsonObject; wanted: JsonObject },
) {
  const { args, also, wanted, replace, after = [], overwritten = [] } = update;
  const { route } = endpoint;
  const hasApplied = async () => {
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
    const mayHaveApplied = error instanceof ProviderProblem && error.impact !== "none";
    const hasMore = after.length + overwritten.length > 0;
    if (!(mayHaveApplied && hasMore && (await hasApplied().catch(() => false)))) throw error;
  }

  try {
    for (const request of after) await sendRequest(context, resourceType, request);
    if (overwritten.length === 0) return;
    const row = await findRow(context, resourceType, { ...args, ...update.address }).catch(() => undefined);
    const kept = pick(wanted, overwritten);
    if (compareFields(resourceType.fields, kept, row ?? {}).changed.length === 0) return;
    const address = { ...pathArguments(route, args), ...(replace && { ...also, uuid: row?.uuid }) };
    await sendRequest(context, resourceType, { route, args: { ...address, ...kept } });
  } catch (error) {
    throw markPartlySaved(error);
  }
}

/** Marks a refusal that came after Coolify had already saved something, so that the engine reads the record back. */
export function markPartlySaved(error: unknown): unknown {
  if (!(error instanceof ProviderProblem) || error.impact !== "none") return error;
  return new ProviderProblem(error.reason, error.message, { status: error.status, impact: "finished" });
}
