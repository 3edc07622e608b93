import type { CallScope } from "../../engine/runtime/call-scope.ts";
import type { ConnectionHandle } from "../../engine/runtime/connection-handle.ts";
import type { Relocation } from "../../provider-api/relocation.ts";
import type { ReadinessCheck } from "../../provider-api/sequence.ts";
import type { Topology } from "../../topology/graph.ts";
import type { Node } from "../../topology/node.ts";

/** An application, with the platform's server that it is on and the one that it goes to. */
export interface AppMove {
  scope: CallScope;
  topology: Topology;
  handle: ConnectionHandle;
  app: Node;
  from: Node;
  to: Node;
  relocation: Relocation;
}

/** One check that stands for several. Later steps only run if all pass, and `required` says what stays otherwise. */
export function allOf([first, ...also]: ReadinessCheck[], required: string): ReadinessCheck | undefined {
  return first && { ...first, also, required };
}
