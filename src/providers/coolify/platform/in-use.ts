import type { JsonObject } from "../../../core/result.ts";
import type { PlanExtras } from "../builders/definition.ts";

/** Coolify deletes nothing that is in use, so a plan to do that could only fail. `fix` is a whole sentence. */
export function blockIfInUse(row: JsonObject, users: JsonObject[], fix: string): PlanExtras {
  if (users.length === 0) return {};
  const names = users.map(({ name }) => `"${name}"`).join(", ");
  return {
    obstacle: { message: `"${row.name}" is in use by ${names}, so Coolify would not delete it. ${fix}` },
  };
}
