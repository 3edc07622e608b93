import type { Described } from "../catalog/operation.ts";
import type { Fields } from "../core/result.ts";
import type { Link } from "../engine/link.ts";
import type { Scope } from "../engine/scope.ts";
import type { WarnedIntent } from "../engine/submit.ts";
import { onlyLink } from "../engine/targets.ts";

/** An operation that belongs to no one connection. Its id starts with `stack.`. */
export type StackOperation = StackRead | Workflow;

export interface StackRead<Args = Fields> extends Described<Args> {
  effect: "read";
  run(scope: Scope, args: Args): Promise<{ data: unknown; message?: string }>;
}

/** Several providers' operations as the steps of one change. */
export interface Workflow<Args = Fields> extends Described<Args> {
  effect: "write";
  billed?: boolean;
  /** The providers that must be configured for it. */
  needs: string[];
  intend(scope: Scope, args: Args): Promise<WarnedIntent>;
}

/** Keeps the place of a value that an earlier step will hand over. */
export const LATER = "(from an earlier step)";

export function defineWorkflow<Args extends Fields>(workflow: Omit<Workflow<Args>, "effect">): Workflow {
  return {
    ...workflow,
    effect: "write",
    intend: async (scope, args: Args) => ({ ...(await workflow.intend(scope, args)), resumable: true }),
  };
}

/** The one connection that has an operation. A workflow's argument for naming one is called as its provider. */
export async function linkFor(scope: Scope, operation: string, name: string | undefined): Promise<Link> {
  const fitting = (await scope.linksFor(name)).filter((link) => link.operation(operation));
  return onlyLink(fitting, `run ${operation}`, operation.slice(0, operation.indexOf(".")));
}

export function defineStackRead<Args extends Fields>(read: Omit<StackRead<Args>, "effect">): StackRead {
  return { ...read, effect: "read" };
}
