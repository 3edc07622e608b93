import type { JsonObject } from "../../../core/result.ts";
import type { PlanExtras } from "../builders/definition.ts";

/** Coolify refuses to delete a record that is in use, so this blocks the plan. `fix` is a full sentence. */
export function blockIfInUse(row: JsonObject, users: JsonObject[], fix: string): PlanExtras {
  if (users.length === 0) return {};
  const names = users.map(({ name }) => `"${name}"`).join(", ");
  return {
    obstacle: { message: `"${row.name}" is in use by ${names}, so Coolify would not delete it. ${fix}` },
  };
}
