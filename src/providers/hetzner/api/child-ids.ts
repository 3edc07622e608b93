import { didYouMean } from "../../../core/nearest.ts";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { idParameters, itemRoute, listRows, type ResourceType, toResource } from "./resource-type.ts";

/** The path parameter that holds the numeric id of a Storage Box's subaccount or snapshot. */
export function childIdParameter(resourceType: ResourceType): string | undefined {
  const [, own = ""] = idParameters(resourceType);
  return itemRoute(resourceType).params?.[own]?.type === "integer" ? own : undefined;
}

/** Replaces a child's name or ref with its id. The engine cannot, since the name is only unique within the parent. */
export async function resolveChildId(
  context: Context,
  resourceType: ResourceType,
  args: JsonObject,
): Promise<JsonObject> {
  const name = childIdParameter(resourceType);
  if (!name || args[name] === undefined || /^\d+$/.test(String(args[name]))) return args;
  return { ...args, [name]: await findChildId(context, resourceType, String(args.id), String(args[name])) };
}

/** Finds a child's numeric id from that id, its name or its ref. */
export async function findChildId(
  context: Context,
  resourceType: ResourceType,
  parentId: string,
  text: string,
) {
  const children = (await listRows(context, resourceType, parentId)).map((each) => ({
    number: String(each.row.id),
    name: toResource(resourceType, each).name,
    ref: context.ref(resourceType.kind, each.id),
  }));
  const [match, another] = children.filter((child) => Object.values(child).includes(text));
  if (match && !another) return match.number;
  if (another)
    throw new Problem(
      "ambiguous",
      `More than one ${resourceType.noun} has the name "${text}". Pass a ref instead.`,
    );
  const names = children.map(({ name }) => name);
  throw new Problem("not_found", `There is no ${resourceType.noun} "${text}".${didYouMean(text, names)}`);
}
