import { ConfigEditor } from "../config/config-editor.ts";
import { describeInvalidName } from "../config/connection-name.ts";
import type { Connection } from "../config/types.ts";
import { type Capability, EFFECTS, type Effect } from "../core/capability.ts";
import { Problem, ProviderProblem, toProblem } from "../core/problem.ts";
import { type Result, toTable } from "../core/result.ts";
import { LOCAL_AGENT } from "../engine/runtime/caller.ts";
import { Engine } from "../engine/runtime/engine.ts";
import { providers } from "../providers/registry.ts";
import { buildBridgeSettings } from "../setup/bridge/draft.ts";
import {
  bridgeNamed,
  describeBridge,
  describeUnknownTools,
  type ProbedTool,
  probeBridge,
} from "../setup/bridge/probe.ts";
import { buildBridgeDraft, isListing, type ServerFlags } from "./bridge-draft.ts";
import type { Cli } from "./cli.ts";
import { withInterruptSignal } from "./interrupt.ts";
import { askChoice, askYesNo, cancelledError } from "./prompts.ts";
import { renderValue } from "./render.ts";
import { hasTerminal, printable } from "./terminal.ts";

export interface AddFlags extends ServerFlags {
  effect?: string[];
  trustAnnotations?: boolean;
  capability?: Capability;
  probe: boolean;
  yes?: boolean;
  json?: boolean;
}

type Effects = Map<string, Effect>;

/** Adds a bridged server to the config file. On failure, the secrets that were stored for it are deleted. */
export async function addBridge(cli: Cli, name: string, server: string[], flags: AddFlags): Promise<Result> {
  const editor = new ConfigEditor(cli.env, providers);
  requireFreeName(editor, name);
  const stated = parseEffectFlags(flags.effect ?? []);
  const mayAsk = hasTerminal() && !flags.yes;
  const draft = await buildBridgeDraft(server, flags, cli.env, mayAsk);

  try {
    const { capability, trustAnnotations } = flags;
    const settings = await buildBridgeSettings(draft, (label, secret) =>
      editor.storeSecret(`${name}.${label}`, secret),
    );
    editor.set(["connections", name], { ...settings, capability, trustAnnotations });
    const engine = new Engine(editor.loadWithNewConnection(), providers);
    const connection = bridgeNamed(engine.config.connections, name);
    if (mayAsk && isListing(server)) {
      for (const note of draft.notes) console.error(printable(note));
      if (!(await askYesNo(`Use ${describeBridge(connection, engine.redactor)}?`))) throw cancelledError();
    }

    const tools = flags.probe ? await testConnection(engine, connection, draft.notes) : [];
    if (flags.probe) requireKnownTools(stated, tools);
    const proposals = flags.trustAnnotations ? [] : tools.filter(({ tool }) => !stated.has(tool));
    const accepted = mayAsk ? await askForEffects(proposals) : proposedEffects(flags.yes ? proposals : []);
    const effects = new Map([...accepted, ...stated]);
    if (effects.size > 0) editor.set(["connections", name, "tools"], Object.fromEntries(effects));
    await editor.save();

    const rows = tools.map((tool) => ({ ...tool, effect: effects.get(tool.tool) ?? tool.effect }));
    const message = [
      `"${name}" was added to ${editor.path}. Its tools are the operations mcp.${name}.<tool>.`,
      ...draft.notes,
      ...(mayAsk || flags.yes || proposals.length === 0 ? [] : [EFFECTS_NOT_ACCEPTED]),
      `Agents have the capability "${engine.capability(connection, LOCAL_AGENT)}" on it. Restart your MCP client or the gateway.`,
    ];
    return { outcome: "ok", message: message.join(" "), data: flags.probe ? toTable(rows) : undefined };
  } finally {
    await editor.discardUnsaved();
  }
}

const EFFECTS_NOT_ACCEPTED =
  'The proposed effects were not accepted, so those tools count as destructive. Set them under "tools", or remove the server and add it with --yes.';

function requireFreeName(editor: ConfigEditor, name: string): void {
  const invalid = describeInvalidName(name);
  if (invalid) throw new Problem("invalid_arguments", invalid);
  if (editor.load().connections.some((connection) => connection.name === name)) {
    throw new Problem(
      "conflict",
      `There is a connection "${name}" already. Choose another name, or remove that one.`,
    );
  }
}

/**
 * Lists the server's tools. A signal aborts only this probe: killing the process would leave the stored secrets behind.
 */
function testConnection(engine: Engine, connection: Connection, notes: string[]): Promise<ProbedTool[]> {
  return withInterruptSignal(async (signal) => {
    try {
      return await probeBridge(engine, connection, signal);
    } catch (error) {
      if (signal.aborted) throw cancelledError();
      const { reason, message } = toProblem(error);
      const lead = "Nothing was added; --no-probe adds a server without testing it.";
      throw new ProviderProblem(reason, [lead, ...notes, message].join(" "));
    } finally {
      await engine.close();
    }
  });
}

function parseEffectFlags(flags: string[]): Effects {
  const entries = flags.map((flag): [string, Effect] => {
    const [, tool, word] = /^(.+)=(\w+)$/.exec(flag) ?? [];
    const effect = EFFECTS.find((each) => each === word);
    if (tool && effect) return [tool, effect];
    throw new Problem(
      "invalid_arguments",
      "--effect takes a tool and read, write or destructive, as in --effect search=read.",
    );
  });
  return new Map(entries);
}

function requireKnownTools(stated: Effects, tools: ProbedTool[]): void {
  const unknownTools = describeUnknownTools(stated.keys(), tools);
  if (unknownTools.length > 0)
    throw new Problem("invalid_arguments", `Nothing was added. ${unknownTools.join(" ")}`);
}

function proposedEffects(tools: ProbedTool[]): Effects {
  return new Map(tools.map(({ tool, proposed }) => [tool, proposed]));
}

async function askForEffects(tools: ProbedTool[]): Promise<Effects> {
  if (tools.length === 0) return new Map();
  const table = toTable(tools.map(({ tool, proposed }) => ({ tool, proposed })));
  console.error(renderValue(table).join("\n"));
  const answer = await askChoice("These effects come from the server's own annotations. Accept them?", [
    ["all", "Accept them"],
    ["each", "Decide for each tool"],
    ["none", "Leave every tool destructive"],
  ]);
  if (answer !== "each") return proposedEffects(answer === "all" ? tools : []);
  const choices = EFFECTS.map((effect): [Effect, string] => [effect, effect]);
  const effects: Effects = new Map();
  for (const { tool, proposed } of tools) effects.set(tool, await askChoice(tool, choices, proposed));
  return effects;
}
