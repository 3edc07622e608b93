import picomatch from "picomatch";
import type { Connection } from "../config/types.ts";
import { Problem } from "../core/problem.ts";

/** A connection's `allow`, `deny` and `destructive` globs. */
export class OperationRules {
  constructor(private readonly connection: Connection) {}

  permits(operation: string): boolean {
    const { allow, deny } = this.connection;
    return (!allow || matches(operation, allow)) && !matches(operation, deny);
  }

  /** `undefined` stands for a job that no operation does, which only an allow list rules out. */
  require(operation: string | undefined): void {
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

function matches(operation: string, globs: string[]): boolean {
  return globs.some((glob) => picomatch.isMatch(operation, glob));
}
