import { allows } from "../../core/capability.ts";
import { Problem, toProblem } from "../../core/problem.ts";
import type { Reason } from "../../core/result.ts";
import type { Finding, HealthCheck } from "../../provider-api/health-check.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { ConnectionHandle } from "../runtime/connection-handle.ts";
import { describeLoss, findLostSteps } from "./lost-changes.ts";

export interface ConnectionCheck extends Pick<HealthCheck, "version" | "rights" | "settings"> {
  /** The provider answered, and accepted the credential. */
  reachable: boolean;
  /** Why the connection is not reachable. The only finding then has the details. */
  reason?: Reason;
  findings: Finding[];
}

const FIXES: Partial<Record<Reason, string>> = {
  credential_missing: "Put the credential where the connection looks for it.",
  credential_rejected: "Make a new token, and put it where the connection looks for it.",
  permission_denied: "Change the token's rights or the provider's API settings.",
  rate_limited: "Try again later.",
};
const ADDRESS_FIX = "Check the connection's address, and that the service runs and can be reached from here.";

/** Tests one connection, with reads only. Never throws, and redacts its result. */
export async function checkConnection(scope: CallScope, handle: ConnectionHandle): Promise<ConnectionCheck> {
  try {
    const { healthCheck } = handle.provider;
    if (!healthCheck) throw new Problem("unsupported", `"${handle.name}" has no health check.`);
    const { limit, findings = [], ...details } = await healthCheck(scope.context(handle));
    const all = [
      ...findings,
      ...checkTokenLimit(scope, handle, limit),
      ...(await checkLostChanges(scope, handle)),
    ];
    return scope.redactor.value({ reachable: true, ...details, findings: all });
  } catch (error) {
    const { reason, message } = toProblem(error);
    const finding: Finding = {
      level: "warning",
      message: scope.redactor.text(message),
      fix: scope.engine.entry(handle.connection).healthCheckFix ?? FIXES[reason] ?? ADDRESS_FIX,
    };
    return { reachable: false, reason, findings: [finding] };
  }
}

async function checkLostChanges(scope: CallScope, handle: ConnectionHandle): Promise<Finding[]> {
  return (await findLostSteps(scope, [handle])).map((lost) => ({
    level: "warning",
    message: describeLoss(lost),
    fix: `To make it again, run: stackhand write_operation stack.redo_change change=${lost.change.id} (to drop it: stackhand undo ${lost.change.id})`,
  }));
}

function checkTokenLimit(
  { engine, caller }: CallScope,
  handle: ConnectionHandle,
  limit: HealthCheck["limit"],
): Finding[] {
  const capability = engine.capability(handle.connection, caller);
  if (!limit || allows(limit.capability, capability)) return [];
  const message = `The capability is "${capability}", but the token allows only "${limit.capability}".`;
  return [{ level: "warning", message, fix: limit.fix }];
}
