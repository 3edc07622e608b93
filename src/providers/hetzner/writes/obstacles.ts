import type { Context } from "../../../catalog/context.ts";
import { writeCall } from "../../../catalog/estate.ts";
import type { Obstacle } from "../../../catalog/operation.ts";
import type { NextCall } from "../../../core/result.ts";
import { addressOf, type BaseRow, type Family, type Held, idParameters, stemOf } from "../api/family.ts";
import { callOn, type Inverse, nameOf } from "./definition.ts";

/** A call for `next`. It holds a ref, so that it finds its connection among several. */
export function suggest(context: Context, family: Family, id: string, call: Inverse): NextCall {
  const root = family.parent ?? family;
  const [first = ""] = idParameters(root);
  const address = addressOf(family, id);
  return writeCall(callOn({ ...address, [first]: context.ref(root.kind, address[first] ?? id) }, call));
}

/** A state of a resource that one call on it ends. */
export function clearedBy<Row extends BaseRow>(
  context: Context,
  family: Family<Row>,
  { id, row }: Held<Row>,
  state: string,
  call: Inverse,
): Obstacle {
  return {
    message: `The ${nameOf(family, row, id)} ${state}, and Hetzner refuses this until that ends. First call hetzner.${call[0]}.`,
    next: [suggest(context, family, id, call)],
  };
}

export function ifProtected<Row extends BaseRow>(
  context: Context,
  family: Family<Row>,
  held: Held<Row>,
): Obstacle | undefined {
  const flags = Object.entries(held.row.protection ?? {});
  if (!flags.some(([, on]) => on)) return undefined;
  const lifted = Object.fromEntries(flags.map(([flag]) => [flag, false]));
  return clearedBy(context, family, held, "is protected", [`change_${stemOf(family)}_protection`, lifted]);
}
