import { allows } from "../core/capability.ts";
import type { Caller } from "../engine/runtime/caller.ts";
import type { Engine } from "../engine/runtime/engine.ts";
import type { Tool } from "./tool.ts";

type Needs = Pick<Tool, "needs" | "service">;

/** The connections whose provider can serve a tool, whatever their capability. */
export function connectionsServing(engine: Engine, caller: Caller, { service }: Needs) {
  return engine
    .connectionsFor(caller)
    .filter((connection) => !service || engine.entry(connection).tools.includes(service));
}

export function isOffered(engine: Engine, caller: Caller, tool: Needs): boolean {
  // With nothing configured, offer the read tools, whose errors explain how to configure a connection.
  if (engine.connectionsFor(caller).length === 0) return tool.needs === "read";
  // A person confirms even ordinary writes with `apply`, so it needs only "write" for them.
  const needs = caller.person && tool.needs === "full" ? "write" : tool.needs;
  return connectionsServing(engine, caller, tool).some((connection) =>
    allows(engine.capability(connection, caller), needs),
  );
}

export function howToConfigure({ config, providers }: Engine, { permissions }: Caller): string {
  if (config.connections.length > 0) {
    const fix = permissions?.connections
      ? " A person can change this key's connections with: stackhand keys set"
      : "";
    return `This caller has access to no connection. One with "tokenFrom" is served only at /mcp/<connection>.${fix}`;
  }
  const variables = providers.flatMap(({ guide }) => guide?.variables ?? []).join(", or ");
  return (
    `No connection is configured. A person must run stackhand init, or set ${variables} in this server's ` +
    `environment, or list connections in ${config.path}, and restart Stackhand.`
  );
}
