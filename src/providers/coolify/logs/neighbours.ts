import { hasReason, toProblem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { type VariableRow, valuesOf } from "../api/variables.ts";
import { listWorkloads, type Workload } from "../api/workloads.ts";

/** A container reaches a database of Coolify's by its uuid. */
const UUID = /(?<![a-z0-9])[a-z0-9]{24}(?![a-z0-9])/g;

/**
 * The databases that a workload's variables name, whose passwords it may have from its image or a file.
 * One list tells, and it is read only if a variable could name one.
 */
export async function dialledDatabases(
  context: Context,
  { uuid }: Workload,
  variables: VariableRow[],
): Promise<{ databases: Workload[]; caveat?: string }> {
  const named = new Set(variables.flatMap(valuesOf).flatMap((value) => value.match(UUID) ?? []));
  named.delete(uuid);
  if (named.size === 0 || !context.permits("coolify.list_databases")) return { databases: [] };
  try {
    return { databases: (await listWorkloads(context, "database")).filter((row) => named.has(row.uuid)) };
  } catch (error) {
    // These pass, and a log that is shown meanwhile could not be taken back.
    if (hasReason(error, "rate_limited", "timeout", "network_error")) throw error;
    const caveat = `Its databases could not be read (${toProblem(error).reason}), so their passwords are masked only by their look.`;
    return { databases: [], caveat };
  }
}
