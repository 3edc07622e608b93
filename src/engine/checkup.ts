import type { Checkup, Finding } from "../catalog/checkup.ts";
import { allows } from "../core/capability.ts";
import { Problem, toProblem } from "../core/problem.ts";
import type { Reason } from "../core/result.ts";
import type { Link } from "./link.ts";
import type { Scope } from "./scope.ts";

export interface ConnectionCheck extends Pick<Checkup, "version" | "rights"> {
  /** Upstream answered, and took the credential. */
  reachable: boolean;
  /** Why not. The one finding then says more. */
  reason?: Reason;
  findings: Finding[];
}

const FIXES: Partial<Record<Reason, string>> = {
  credential_missing: "Put the credential where the connection looks for it.",
  credential_rejected: "Make a new token, and put it where the connection looks for it.",
  permission_denied: "Change the token's rights or the API's settings upstream.",
  rate_limited: "Try again later.",
};
const ADDRESS_FIX = "Check the connection's address, and that the service runs and can be reached from here.";

/** Tries one connection, with reads alone. It never throws, and what it returns is redacted. */
export async function checkConnection(scope: Scope, link: Link): Promise<ConnectionCheck> {
  try {
    const { checkup } = link.provider;
    if (!checkup) throw new Problem("unsupported", `"${link.name}" offers no way to try it.`);
    const { limit, findings = [], ...learnt } = await checkup(scope.context(link));
    const all = [...findings, ...beyondLimit(scope, link, limit)];
    return scope.redactor.value({ reachable: true, ...learnt, findings: all });
  } catch (error) {
    const { reason, message } = toProblem(error);
    const finding: Finding = {
      level: "warning",
      message: scope.redactor.text(message),
      fix: FIXES[reason] ?? ADDRESS_FIX,
    };
    return { reachable: false, reason, findings: [finding] };
  }
}

function beyondLimit({ engine, caller }: Scope, link: Link, limit: Checkup["limit"]): Finding[] {
  const capability = engine.capability(link.connection, caller);
  if (!limit || allows(limit.capability, capability)) return [];
  const message = `The capability is "${capability}", but the token allows only "${limit.capability}".`;
  return [{ level: "warning", message, fix: limit.fix }];
}
