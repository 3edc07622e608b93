import type { Capability } from "./capability.ts";

/** A key's limits. Each can only narrow what the connections themselves allow. */
export interface Permissions {
  capability: Capability;
  connections?: string[];
  /** Operation globs. */
  allow?: string[];
  spendLimit?: number;
  approval?: "confirm" | "human";
}
