import picomatch from "picomatch";
import type { Connection } from "../../config/types.ts";
import type { Permissions } from "../../core/permissions.ts";
import { Problem } from "../../core/problem.ts";

/** A connection's `allow`, `deny` and `destructive` globs, and the caller's own allow list. */
export class OperationRules {
  constructor(
    private readonly connection: Connection,
    private readonly permissions: Permissions | undefined,
  ) {}

  get permitsAll(): boolean {
    return !this.connection.allow && this.connection.deny.length === 0 && !this.permissions?.allow;
  }

  permits(operation: string): boolean {
    const { allow, deny } = this.connection;
    return (
      (!allow || matches(operation, allow)) &&
      !matches(operation, deny) &&
      isOnAllowList(this.permissions, operation)
    );
  }

  /** Pass `undefined` for a read that has no operation id. Any allow list forbids that, and no deny list does. */
  require(operation: string | undefined): void {
    requireOnAllowList(this.permissions, operation);
    if (operation === undefined ? !this.connection.allow : this.permits(operation)) return;
    throw new Problem(
      "capability",
      `${operation ?? "This"} is not allowed on "${this.connection.name}". ` +
        'A person can change that connection\'s "allow" and "deny" lists in the config file.',
    );
  }

  /** The danger that the connection's `destructive` setting adds to an operation, if it does. */
  configuredDangers(operation: string): string[] {
    const { name, destructive } = this.connection;
    return matches(operation, destructive)
      ? [`The settings of "${name}" mark ${operation} as destructive.`]
      : [];
  }
}

export function isOnAllowList(permissions: Permissions | undefined, operation: string | undefined): boolean {
  return !permissions?.allow || (operation !== undefined && matches(operation, permissions.allow));
}

export function requireOnAllowList(
  permissions: Permissions | undefined,
  operation: string | undefined,
): void {
  if (isOnAllowList(permissions, operation)) return;
  throw new Problem(
    "capability",
    `${operation ?? "This"} is not on this key's allow list. A person can change that with: stackhand keys set`,
  );
}

function matches(operation: string, globs: string[]): boolean {
  return globs.some((glob) => picomatch.isMatch(operation, glob));
}
