import type { Tool } from "@modelcontextprotocol/client";
import type { Connection } from "../../config/types.ts";
import type { Effect } from "../../core/capability.ts";
import { didYouMean } from "../../core/nearest.ts";
import { Problem, ProviderProblem, toProblem } from "../../core/problem.ts";
import type { Engine } from "../../engine/runtime/engine.ts";
import { toolsOf } from "../../provider-kit/mcp/tool-content.ts";
import { annotatedEffect, configuredEffect } from "../../providers/mcp/effects.ts";
import { Redactor } from "../../redact/redactor.ts";

export interface ProbedTool {
  tool: string;
  effect: Effect;
  /** The effect according to the server's annotations. */
  proposed: Effect;
}

export function bridgeNamed(connections: Connection[], name: string): Connection {
  const bridges = connections.filter(({ bridge }) => bridge);
  const found = bridges.find((connection) => connection.name === name);
  if (found) return found;
  const names = bridges.map((connection) => connection.name);
  const known = names.length > 0 ? `Bridged: ${names.join(", ")}.` : "Add one with: stackhand bridge add";
  throw new Problem("not_found", `There is no bridged server "${name}".${didYouMean(name, names)} ${known}`);
}

/** Starts the server if necessary, and lists its tools without the cache. Errors are redacted. */
export async function probeBridge(
  engine: Engine,
  connection: Connection,
  signal?: AbortSignal,
): Promise<ProbedTool[]> {
  const redactor = new Redactor(engine.redactor);
  try {
    const tools = await toolsOf((await engine.connect(connection)).context({ redactor, signal })).list();
    return describeTools(connection, tools, redactor);
  } catch (error) {
    const { reason, message } = toProblem(error);
    throw new ProviderProblem(reason, redactor.text(message));
  }
}

export function describeTools(connection: Connection, tools: Tool[], redactor: Redactor): ProbedTool[] {
  const names = tools.map(({ name }) => name);
  return tools.map((tool) => ({
    tool: redactor.text(tool.name),
    effect: configuredEffect(connection, tool, names).effect,
    proposed: annotatedEffect(tool),
  }));
}

/** A sentence for each tool that has been given an effect, but that the server does not have. */
export function describeUnknownTools(named: Iterable<string>, tools: ProbedTool[]): string[] {
  const names = tools.map(({ tool }) => tool);
  return [...named]
    .filter((name) => !names.includes(name))
    .map((name) => `The server has no tool "${name}".${didYouMean(name, names)}`);
}

/** The server's command line or URL, redacted. */
export function describeBridge({ url, bridge }: Connection, redactor: Redactor): string {
  return bridge?.program ? redactor.text(bridge.program.argv.join(" ")) : url;
}
