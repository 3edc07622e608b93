import type { JsonObject } from "../../../core/result.ts";
import type { Assessment } from "../builders/definition.ts";

/** Coolify deletes nothing that is in use, so a plan to do that could only fail. `fix` is a whole sentence. */
export function unlessUsedBy(row: JsonObject, users: JsonObject[], fix: string): Assessment {
  if (users.length === 0) return {};
  const names = users.map(({ name }) => `"${name}"`).join(", ");
  return {
    obstacle: { message: `"${row.name}" is in use by ${names}, so Coolify would not delete it. ${fix}` },
  };
}
