import type { Problem } from "../core/problem.ts";
import type { NextCall } from "../core/result.ts";
import type { Call } from "../provider-api/call.ts";
import { writeCall } from "../provider-api/call.ts";
import type { Context } from "../provider-api/context.ts";
import type { Provider } from "../provider-api/provider.ts";
import type { Resource, ResourceKind } from "../provider-api/resource.ts";
import type { Fault, Part, Role } from "../provider-api/role.ts";
import type { KnownDials } from "./known-dials.ts";

/** A connection, as one call may use it. */
export interface NodeConnection {
  name: string;
  provider: Provider;
  /** The same for two connections to one upstream. */
  upstream: string;
  /** Another connection has the same operations, so a call must name this one. */
  hasTwin: boolean;
  /** By default its reads are the first to give way when requests are short. */
  context(priority?: "sample" | "examination" | "survey"): Context;
  permits(operation: string): boolean;
  /** Throws what `permits` denies. */
  require(operation: string): void;
  dials: Pick<KnownDials, "get" | "keep">;
}

export interface Node {
  ref: string;
  holder: NodeConnection;
  kind: ResourceKind;
  /** Absent for what is on no visitor's path, such as a volume. */
  role?: Role;
  resource: Resource;
}

/** A list that could not be read. */
export interface Gap {
  holder: NodeConnection;
  part?: Part;
  problem: Problem;
}

export function hasRole(...parts: Part[]): (node: Node) => boolean {
  return ({ role }) => role !== undefined && parts.includes(role.part);
}

/** What is wrong by its listed state alone. */
export function faultsOf({ role, resource, ref }: Node): Fault[] {
  return role?.faults?.(resource, ref) ?? [];
}

export function callOn(node: Node, call: Call): NextCall {
  return addressed(node, writeCall(call));
}

/** Names the node's connection in a call of an operation, where another would fit too. */
export function addressed({ holder }: Node, call: NextCall): NextCall {
  const needsName = holder.hasTwin && "operation" in call.args;
  return needsName ? { ...call, args: { ...call.args, connection: holder.name } } : call;
}

/** "a, b, c and 4 more". */
export function listSome(names: string[], most = 3): string {
  const rest = names.length - most;
  return rest > 0 ? `${names.slice(0, most).join(", ")} and ${rest} more` : names.join(", ");
}
