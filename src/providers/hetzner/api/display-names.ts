import type { Context } from "../../../provider-api/context.ts";
import { type BaseRow, type ResourceType, readRow } from "./resource-type.ts";

/** Names a resource in a title or a message, as in `server "web-1" (42)`. */
export function displayName<Row extends BaseRow>(
  resourceType: ResourceType<Row>,
  row: Row,
  id: string,
): string {
  const name = resourceType.describe(row, id).name ?? row.name ?? id;
  return /^\d+$/.test(id) && name !== id
    ? `${resourceType.noun} "${name}" (${id})`
    : `${resourceType.noun} "${name}"`;
}

/** Reads a resource to name it in a title, so that nobody has to approve a bare id. */
export async function readDisplayName(
  context: Context,
  resourceType: ResourceType,
  id: string,
): Promise<string> {
  return displayName(resourceType, await readRow(context, resourceType, id), id);
}

/** Hetzner takes a name or an id. Returns the id if `requested` is one, and the name otherwise, for comparing. */
export function nameOrId(requested: string, { id, name }: { id: number; name?: string | null }): string {
  return /^\d+$/.test(requested) ? String(id) : (name ?? String(id));
}
