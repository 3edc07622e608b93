import type { Node } from "../node.ts";

export const RISKS = ["high", "medium", "low"] as const;

/** A row of the exposure report. */
export interface Exposure {
  risk: (typeof RISKS)[number];
  node: Node;
  finding: string;
}
