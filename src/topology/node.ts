import type { Problem } from "../core/problem.ts";
import type { NextCall } from "../core/result.ts";
import type { Call } from "../provider-api/call.ts";
import { writeCall } from "../provider-api/call.ts";
import type { Context } from "../provider-api/context.ts";
import type { Provider } from "../provider-api/provider.ts";
import type { Resource, ResourceKind } from "../provider-api/resource.ts";
import type { Fault, Hop, Part, Role } from "../provider-api/role.ts";
import type { DialCache } from "./dial-cache.ts";

/** A connection, with the permissions of the current call. */
export interface NodeConnection {
  name: string;
  provider: Provider;
  /** Identifies the provider's API: equal for two connections to the same one. */
  apiId: string;
  /** Where this machine reaches the API. A Unix socket is `localhost` without a port. */
  endpoint: { host: string; port?: number };
  /** The connection that runs this one's program, and its container there, if the settings name them. */
  runsOn?: { connection?: string; container?: string };
  /** Another connection has the same operations, so a call must name this one. */
  sharesProvider: boolean;
  /** By default its reads have a low priority under a rate limit. */
  context(priority?: "sample" | "inspection" | "topology"): Context;
  permits(operation: string): boolean;
  /** Throws if `permits` denies the operation. */
  require(operation: string): void;
  dials: Pick<DialCache, "get" | "keep">;
}

export interface Node {
  ref: string;
  connection: NodeConnection;
  kind: ResourceKind;
  /** Undefined for resources that are not on a request's path, such as volumes. */
  role?: Role;
  resource: Resource;
}

/** A list that could not be read. */
export interface Gap {
  connection: NodeConnection;
  part?: Part;
  problem: Problem;
}

export function hasRole(...parts: Part[]): (node: Node) => boolean {
  return ({ role }) => role !== undefined && parts.includes(role.part);
}

export function hopOf({ role }: Node): Hop {
  return role?.part === "container_group" ? "container" : (role?.part ?? "provider");
}

/** The faults that a resource's listed state shows, without further requests. */
export function faultsOf({ role, resource, ref }: Node): Fault[] {
  return role?.faults?.(resource, ref) ?? [];
}

export function callOn(node: Node, call: Call): NextCall {
  return withConnection(node, writeCall(call));
}

/** Adds `connection` to a call of an operation if several connections offer it. */
export function withConnection({ connection }: Pick<Node, "connection">, call: NextCall): NextCall {
  const needsName = connection.sharesProvider && "operation" in call.args;
  return needsName ? { ...call, args: { ...call.args, connection: connection.name } } : call;
}

export { listSome } from "../core/collections.ts";
