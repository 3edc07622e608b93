import type { Described } from "../catalog/operation.ts";
import type { Fields } from "../core/result.ts";
import type { Intent } from "../engine/draft.ts";
import type { Scope } from "../engine/scope.ts";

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
  intend(scope: Scope, args: Args): Promise<Intent>;
}

export function defineStackRead<Args extends Fields>(read: Omit<StackRead<Args>, "effect">): StackRead {
  return { ...read, effect: "read" };
}
