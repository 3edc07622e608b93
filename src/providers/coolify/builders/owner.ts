import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { readProject } from "../api/projects.ts";
import { readWorkload, WORKLOAD_KINDS } from "../api/workloads.ts";
import type { ResourceType } from "./resource-type.ts";

/** Returns a suffix such as ` of application "shop"` for titles. A child record's name is only unique in its owner. */
export async function describeOwner(
  context: Context,
  resourceType: ResourceType,
  args: JsonObject,
): Promise<string> {
  const { kind, param, ownerParam = "uuid" } = resourceType;
  if (!param || param === ownerParam) return "";
  const uuid = String(args[ownerParam]);
  if (kind === "project") return ` of project "${(await readProject(context, uuid)).name}"`;
  const workload = WORKLOAD_KINDS.find((each) => each === kind);
  return workload ? ` of ${workload} "${(await readWorkload(context, workload, uuid)).name}"` : "";
}
