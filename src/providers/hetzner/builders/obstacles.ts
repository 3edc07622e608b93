import type { NextCall } from "../../../core/result.ts";
import { writeCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Obstacle } from "../../../provider-api/write.ts";
import {
  addressOf,
  type BaseRow,
  type Held,
  idParameters,
  type ResourceType,
  stemOf,
} from "../api/resource-type.ts";
import { callOn, type Inverse, nameOf } from "./definition.ts";

/** A call for `next`. It holds a ref, so that it finds its connection among several. */
export function suggest(context: Context, resourceType: ResourceType, id: string, call: Inverse): NextCall {
  const root = resourceType.parent ?? resourceType;
  const [first = ""] = idParameters(root);
  const address = addressOf(resourceType, id);
  return writeCall(callOn({ ...address, [first]: context.ref(root.kind, address[first] ?? id) }, call));
}

/** A state of a resource that one call on it ends. */
export function clearedBy<Row extends BaseRow>(
  context: Context,
  resourceType: ResourceType<Row>,
  { id, row }: Held<Row>,
  state: string,
  call: Inverse,
): Obstacle {
  return {
    message: `The ${nameOf(resourceType, row, id)} ${state}, and Hetzner refuses this until that ends. First call hetzner.${call[0]}.`,
    next: [suggest(context, resourceType, id, call)],
  };
}

export function ifProtected<Row extends BaseRow>(
  context: Context,
  resourceType: ResourceType<Row>,
  held: Held<Row>,
): Obstacle | undefined {
  const flags = Object.entries(held.row.protection ?? {});
  if (!flags.some(([, on]) => on)) return undefined;
  const lifted = Object.fromEntries(flags.map(([flag]) => [flag, false]));
  return clearedBy(context, resourceType, held, "is protected", [
    `change_${stemOf(resourceType)}_protection`,
    lifted,
  ]);
}
