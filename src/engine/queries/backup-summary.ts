import { type JsonObject, toTable, type Unchecked } from "../../core/result.ts";
import type { Resource } from "../../provider-api/resource.ts";
import { describeNewest } from "../../provider-kit/backups.ts";
import { failureOf } from "../../topology/reports/report.ts";
import type { Target } from "../resolve/targets.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { indirectReadContext } from "../runtime/indirect-reads.ts";

/** A database's backup schedules and its newest backup, if the caller may read them. */
export async function summarizeBackups(
  scope: CallScope,
  { handle, kind }: Target,
  resource: Resource,
): Promise<{ facts?: JsonObject; unchecked?: Unchecked[] }> {
  const { roles, reportHooks } = handle.provider;
  const source = roles?.[kind.kind]?.part === "database" ? reportHooks?.[kind.kind]?.backups : undefined;
  if (!source || !scope.rules(handle).permits(source.operation)) return {};
  try {
    const found = await source.read(indirectReadContext(scope, handle, "inspection"), resource);
    const rows = (found?.schedules ?? []).map((each) => ({
      id: each.id,
      schedule: each.frequency,
      retention: each.retention,
      kept: each.kept,
      newest: describeNewest([each]) ?? null,
    }));
    return {
      facts: { backup: found?.detail, backup_schedules: rows.length > 0 ? toTable(rows) : undefined },
    };
  } catch (error) {
    return { unchecked: [failureOf("backups", error)] };
  }
}
