import { didYouMean } from "../../../core/nearest.ts";
import { Problem } from "../../../core/problem.ts";
import { parseRef } from "../../../core/ref.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { idParameters, itemRoute, listRows, type ResourceType, resourceOf } from "./resource-type.ts";

/** The path parameter for a subaccount's or snapshot's own number. */
export function partParameter(resourceType: ResourceType): string | undefined {
  const [, own = ""] = idParameters(resourceType);
  return itemRoute(resourceType).params?.[own]?.type === "integer" ? own : undefined;
}

/** The engine resolves only ids that stand alone. This does the same for one that is unique within its parent. */
export async function withPartId(
  context: Context,
  resourceType: ResourceType,
  args: JsonObject,
): Promise<JsonObject> {
  const name = partParameter(resourceType);
  if (!name || args[name] === undefined || /^\d+$/.test(String(args[name]))) return args;
  return { ...args, [name]: await findPart(context, resourceType, String(args.id), String(args[name])) };
}

/** The number of a parent's part, from that number, its name or its ref. */
export async function findPart(context: Context, resourceType: ResourceType, parentId: string, text: string) {
  const parts = (await listRows(context, resourceType, parentId)).map((held) => ({
    number: String(held.row.id),
    name: resourceOf(resourceType, held).name,
    ref: context.ref(resourceType.kind, held.id),
  }));
  const [match, rival] = parts.filter((part) => Object.values(part).includes(text));
  if (match && !rival) return match.number;
  if (rival) throw new Problem("ambiguous", `Several have the name "${text}". Pass the ref of one.`);
  const names = parts.map(({ name }) => name);
  throw new Problem("not_found", `It has no ${resourceType.noun} "${text}".${didYouMean(text, names)}`);
}

/** Hetzner resolves the names and ids of images itself, since most are public. That leaves the ref of a snapshot. */
export function imageIn(context: Context, image: unknown): string {
  const text = String(image);
  const ref = parseRef(text);
  if (!ref) return text;
  if (context.ref("image", ref.id) === text) return ref.id;
  throw new Problem(
    "invalid_arguments",
    `"image" takes a ref that starts with ${context.ref("image", "")}, not ${text}.`,
  );
}
