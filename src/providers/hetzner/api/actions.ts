import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import { UpstreamProblem } from "../../../core/problem.ts";
import type { Fields } from "../../../core/result.ts";
import { addressOf, type Family, itemRoute, stemOf } from "./family.ts";
import { fetchAll, fetchMember, routeOf } from "./requests.ts";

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

const MOST_IDS_PER_REQUEST = 25;
const WITHOUT_ACTIONS = ["ssh_key", "placement_group"];

/** Reads Actions in batches, from the host that started them. */
export async function readActions(context: Context, family: Family, ids: number[]): Promise<Action[]> {
  const route = routeOf(itemRoute(family).surface ? "list_storage_boxes_actions" : "get_actions");
  const batches = Array.from({ length: Math.ceil(ids.length / MOST_IDS_PER_REQUEST) }, (_, index) =>
    ids.slice(index * MOST_IDS_PER_REQUEST, (index + 1) * MOST_IDS_PER_REQUEST),
  );
  const actions = (await Promise.all(batches.map((id) => fetchAll(context, route, { id }, action)))).flat();
  const missing = ids.filter((id) => !actions.some((each) => each.id === id));
  if (missing.length === 0) return actions;
  throw new UpstreamProblem("unexpected_response", `Hetzner does not list the Action ${missing.join(", ")}.`);
}

export function hasHistory(family: Family): boolean {
  return !WITHOUT_ACTIONS.includes(family.kind);
}

/** The newest 50 Actions on a resource, newest first. A child's are its parent's. */
export async function recentActions(
  context: Context,
  family: Family,
  id: string,
  query: Fields = {},
): Promise<Action[]> {
  if (!hasHistory(family)) return [];
  if (family.parent) return recentActions(context, family.parent, id.slice(0, id.indexOf("/")), query);
  const args = { ...addressOf(family, id), sort: ["id:desc"], per_page: 50, ...query };
  return fetchMember(context, routeOf(`list_${stemOf(family)}_actions`), args, "actions", z.array(action));
}

/** Whether an Action of `recentActions` is known to be about this resource, and not only about its parent. */
export function isAbout(family: Family, id: string, { resources = [] }: Action): boolean {
  if (!family.parent) return true;
  return resources.some((each) => each.type === family.kind && id.endsWith(`/${each.id}`));
}

export function describeFailure({ command, error }: Action): string {
  const cause = error ? `${error.message || "no message"} (${error.code})` : "no reason given";
  return `Hetzner's Action ${command} failed: ${cause}.`;
}
