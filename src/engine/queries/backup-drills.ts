import type { OperationId } from "../../provider-api/call.ts";
import type { Drill } from "../../topology/reports/drills.ts";
import { unsealStep } from "../journal/sealed-step.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { visibleTo } from "../runtime/change-visibility.ts";

const DRILL: OperationId = "docker.test_dump";
const MAX_CHANGES = 200;

/** The tests of a database's backups that have ended and that the caller may see, newest first. */
export async function listDrills(scope: CallScope, ref: string): Promise<Drill[]> {
  if (!scope.engine.hasStore()) return [];
  const journal = await scope.engine.journal();
  const changes = await journal.list({ ...(await visibleTo(scope)), target: ref }, MAX_CHANGES);
  const drills = changes.flatMap(({ id, createdAt, steps }) => {
    const own = steps.filter(({ operation, target }) => operation === DRILL && target === ref);
    // An interrupted drill says nothing about the backup.
    const failed = own.find(
      ({ verdict }) => verdict?.reason === "verification_failed" || verdict?.reason === "not_found",
    );
    const step = failed ?? (own.every(({ verdict }) => verdict?.outcome === "ok") ? own[0] : undefined);
    if (!step) return [];
    // A plan can run long after it was made.
    const { sentAt: at = createdAt } = unsealStep(journal.sealer, step);
    return [{ change: id, at, hasPassed: !failed }];
  });
  return drills.sort((a, b) => b.at - a.at);
}
