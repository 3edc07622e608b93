import { hasReason, toProblem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { type VariableRow, valuesOf } from "../api/variables.ts";
import { listWorkloads, type Workload } from "../api/workloads.ts";

/** Containers use a database's uuid as its host name. */
const UUID = /(?<![a-z0-9])[a-z0-9]{24}(?![a-z0-9])/g;

/**
 * Finds the databases that a workload's variables refer to. The workload may have their passwords from its image or a
 * file, and print them. The databases are only listed if a variable contains a uuid.
 */
export async function findLinkedDatabases(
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
    // These errors are temporary. Fail, since a log that leaks a password could not be taken back.
    if (hasReason(error, "rate_limited", "timeout", "network_error")) throw error;
    const caveat = `Its databases could not be read (${toProblem(error).reason}), so their passwords are masked only where they look like secrets.`;
    return { databases: [], caveat };
  }
}
