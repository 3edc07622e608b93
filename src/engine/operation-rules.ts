import picomatch from "picomatch";
import type { Connection } from "../config/types.ts";
import { Problem } from "../core/problem.ts";
import type { Reach } from "../core/reach.ts";

/** A connection's `allow`, `deny` and `destructive` globs, and the caller's own allow list. */
export class OperationRules {
  constructor(
    private readonly connection: Connection,
    private readonly reach: Reach | undefined,
  ) {}

  get permitsAll(): boolean {
    return !this.connection.allow && this.connection.deny.length === 0 && !this.reach?.allow;
  }

  permits(operation: string): boolean {
    const { allow, deny } = this.connection;
    return (
      (!allow || matches(operation, allow)) && !matches(operation, deny) && withinReach(this.reach, operation)
    );
  }

  /** `undefined` stands for a job that no operation does, which only an allow list rules out. */
  require(operation: string | undefined): void {
    requireWithinReach(this.reach, operation);
    if (operation === undefined ? !this.connection.allow : this.permits(operation)) return;
    throw new Problem(
      "capability",
      `${operation ?? "This"} is not allowed on "${this.connection.name}". ` +
        'A person can change that connection\'s "allow" and "deny" lists in the config file.',
    );
  }

  marksDestructive(operation: string): boolean {
    return matches(operation, this.connection.destructive);
  }
}

export function withinReach(reach: Reach | undefined, operation: string | undefined): boolean {
  return !reach?.allow || (operation !== undefined && matches(operation, reach.allow));
}

export function requireWithinReach(reach: Reach | undefined, operation: string | undefined): void {
  if (withinReach(reach, operation)) return;
  throw new Problem(
    "capability",
    `${operation ?? "This"} is not on this key's allow list. A person can change that with: stackhand keys set`,
  );
}

function matches(operation: string, globs: string[]): boolean {
  return globs.some((glob) => picomatch.isMatch(operation, glob));
}
