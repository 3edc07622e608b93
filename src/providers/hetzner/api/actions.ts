import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { dynamicRoute, fetchAll, fetchMember, routeOf } from "./requests.ts";
import { itemRoute, parentIdOf, pathArgsOf, type ResourceType, stemOf } from "./resource-type.ts";

/** An Action is Hetzner's record of an asynchronous task, such as starting a server. */
export const action = z.object({
  id: z.int(),
  command: z.string(),
  status: z.string(),
  progress: z.number().default(0),
  started: z.string().nullish(),
  finished: z.string().nullish(),
  resources: z.array(z.object({ id: z.int(), type: z.string() })).optional(),
  error: z.object({ code: z.string(), message: z.string().default("") }).nullish(),
});
export type Action = z.output<typeof action>;

const MAX_IDS_PER_REQUEST = 25;
const KINDS_WITHOUT_ACTIONS = ["ssh_key", "placement_group"];

/** Reads Actions in batches, from the API host (Cloud or Storage Boxes) that started them. */
export async function readActions(
  context: Context,
  resourceType: ResourceType,
  ids: number[],
): Promise<Action[]> {
  const route = routeOf(itemRoute(resourceType).surface ? "list_storage_boxes_actions" : "get_actions");
  const batches = Array.from({ length: Math.ceil(ids.length / MAX_IDS_PER_REQUEST) }, (_, index) =>
    ids.slice(index * MAX_IDS_PER_REQUEST, (index + 1) * MAX_IDS_PER_REQUEST),
  );
  const actions = (await Promise.all(batches.map((id) => fetchAll(context, route, { id }, action)))).flat();
  const missing = ids.filter((id) => !actions.some((each) => each.id === id));
  if (missing.length === 0) return actions;
  throw new ProviderProblem("unexpected_response", `Hetzner does not list the Action ${missing.join(", ")}.`);
}

export function hasHistory(resourceType: ResourceType): boolean {
  return !KINDS_WITHOUT_ACTIONS.includes(resourceType.kind);
}

/** Lists a resource's newest 50 Actions, newest first. A child resource shares its parent's history. */
export async function listRecentActions(
  context: Context,
  resourceType: ResourceType,
  id: string,
  query: JsonObject = {},
): Promise<Action[]> {
  if (!hasHistory(resourceType)) return [];
  if (resourceType.parent) return listRecentActions(context, resourceType.parent, parentIdOf(id), query);
  const args = { ...pathArgsOf(resourceType, id), sort: ["id:desc"], per_page: 50, ...query };
  return fetchMember(
    context,
    dynamicRoute(`list_${stemOf(resourceType)}_actions`),
    args,
    "actions",
    z.array(action),
  );
}

/** Whether an Action names this resource, and not just its parent. */
export function isActionAbout(resourceType: ResourceType, id: string, { resources = [] }: Action): boolean {
  if (!resourceType.parent) return true;
  return resources.some((each) => each.type === resourceType.kind && id.endsWith(`/${each.id}`));
}

export function describeFailure({ command, error }: Action): string {
  const cause = error ? `${error.message || "no message"} (${error.code})` : "no reason given";
  return `Hetzner's Action ${command} failed: ${cause}.`;
}
