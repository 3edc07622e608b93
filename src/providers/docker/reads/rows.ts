import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { ResourceKind } from "../../../provider-api/resource.ts";

/** Lists a kind's resources as rows. The engine's own rows are long, and hold commands and labels. */
export async function listRows(context: Context, kind: ResourceKind): Promise<JsonObject[]> {
  return (await kind.list(context)).map(({ id, name, status, details }) => ({
    id: id === name ? undefined : id,
    name,
    status,
    ...details,
  }));
}
