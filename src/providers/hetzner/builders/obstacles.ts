import type { NextCall } from "../../../core/result.ts";
import { writeCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Obstacle } from "../../../provider-api/write.ts";
import { displayName } from "../api/display-names.ts";
import {
  type BaseRow,
  idParameters,
  pathArgsOf,
  type ResourceType,
  type RowWithId,
  stemOf,
} from "../api/resource-type.ts";
import { dynamicRelativeCall, type RelativeCall, toCall } from "./relative-call.ts";

/** Builds a call for `next`. The call names the resource by ref, which also identifies the connection. */
export function suggestCall(
  context: Context,
  resourceType: ResourceType,
  id: string,
  call: RelativeCall,
): NextCall {
  const root = resourceType.parent ?? resourceType;
  const [first = ""] = idParameters(root);
  const pathArgs = pathArgsOf(resourceType, id);
  return writeCall(toCall({ ...pathArgs, [first]: context.ref(root.kind, pathArgs[first] ?? id) }, call));
}

/** Blocks a write because of a state that one call on the resource ends. `state` reads like "is protected". */
export function blockUntil<Row extends BaseRow>(
  context: Context,
  resourceType: ResourceType<Row>,
  { id, row }: RowWithId<Row>,
  state: string,
  call: RelativeCall,
): Obstacle {
  return {
    message: `The ${displayName(resourceType, row, id)} ${state}, so Hetzner would refuse this call. First call hetzner.${call[0]}.`,
    next: [suggestCall(context, resourceType, id, call)],
  };
}

export function blockIfProtected<Row extends BaseRow>(
  context: Context,
  resourceType: ResourceType<Row>,
  { id, row }: RowWithId<Row>,
): Obstacle | undefined {
  const flags = Object.entries(row.protection ?? {});
  if (!flags.some(([, on]) => on)) return undefined;
  const lifted = Object.fromEntries(flags.map(([flag]) => [flag, false]));
  const lift = dynamicRelativeCall(`change_${stemOf(resourceType)}_protection`, lifted);
  return blockUntil(context, resourceType, { id, row }, "is protected", lift);
}
