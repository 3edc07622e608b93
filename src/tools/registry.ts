import { allows } from "../core/capability.ts";
import type { Caller } from "../engine/caller.ts";
import type { Engine } from "../engine/engine.ts";
import { apply } from "./apply.ts";
import { changes } from "./changes.ts";
import { control } from "./control.ts";
import { deploy } from "./deploy.ts";
import { diagnose } from "./diagnose.ts";
import { expose } from "./expose.ts";
import { find } from "./find.ts";
import { get } from "./get.ts";
import { logs } from "./logs.ts";
import { readOperation } from "./read-operation.ts";
import { report } from "./report.ts";
import { searchOperations } from "./search-operations.ts";
import { setEnv } from "./set-env.ts";
import type { Tool } from "./tool.ts";
import { undo } from "./undo.ts";
import { writeOperation } from "./write-operation.ts";

export const tools: Tool[] = [
  find,
  get,
  logs,
  diagnose,
  report,
  searchOperations,
  readOperation,
  changes,
  control,
  deploy,
  setEnv,
  expose,
  writeOperation,
  undo,
  apply,
];

/** The connections whose provider can serve a tool, whatever their capability. */
export function connectionsServing(engine: Engine, caller: Caller, { service }: Tool) {
  return engine
    .connectionsFor(caller)
    .filter((connection) => !service || engine.entry(connection).tools.includes(service));
}

export function isOffered(engine: Engine, caller: Caller, tool: Tool): boolean {
  // With nothing configured, the read tools are there to say how to configure something.
  if (engine.connectionsFor(caller).length === 0) return tool.needs === "read";
  // A person's `apply` is their answer to a prompt, which even an ordinary write asks of them.
  const needs = caller.person && tool.needs === "full" ? "write" : tool.needs;
  return connectionsServing(engine, caller, tool).some((connection) =>
    allows(engine.capability(connection, caller), needs),
  );
}
