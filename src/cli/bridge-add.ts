import { ConfigEditor } from "../config/config-editor.ts";
import { quoteName } from "../config/literals.ts";
import { CONNECTION_NAME, CONNECTION_NAME_RULE } from "../config/schema.ts";
import { type Config, ConfigError, type Connection } from "../config/types.ts";
import { type Capability, EFFECTS, type Effect } from "../core/capability.ts";
import { Problem, ProviderProblem, toProblem } from "../core/problem.ts";
import { type Result, toTable } from "../core/result.ts";
import { LOCAL_AGENT } from "../engine/runtime/caller.ts";
import { Engine } from "../engine/runtime/engine.ts";
import { providers } from "../providers/registry.ts";
import { settingsOf } from "../setup/bridge/draft.ts";
import {
  bridgeNamed,
  describeBridge,
  type ProbedTool,
  probeBridge,
  strayEffects,
} from "../setup/bridge/probe.ts";
import { draftFrom, isListing, type ServerFlags } from "./bridge-draft.ts";
import { askChoice, askYesNo, cancelled } from "./prompts.ts";
import { renderValue } from "./render.ts";
import type { Shell } from "./shell.ts";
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

/** Leaves nothing behind unless it succeeds. */
export async function addBridge(
  shell: Shell,
  name: string,
  server: string[],
  flags: AddFlags,
): Promise<Result> {
  const editor = new ConfigEditor(shell.env, providers);
  requireFreeName(editor, name);
  const stated = effectsIn(flags.effect ?? []);
  const mayAsk = hasTerminal() && !flags.yes;
  const draft = await draftFrom(server, flags, shell.env, mayAsk);

  try {
    const { capability, trustAnnotations } = flags;
    const settings = await settingsOf(draft, (label, secret) =>
      editor.storeSecret(`${name}.${label}`, secret),
    );
    editor.set(["connections", name], { ...settings, capability, trustAnnotations });
    const engine = new Engine(loadWithDraft(editor), providers);
    const connection = bridgeNamed(engine.config.connections, name);
    if (mayAsk && isListing(server)) {
      for (const note of draft.notes) console.error(printable(note));
      if (!(await askYesNo(`Use ${describeBridge(connection, engine.redactor)}?`))) throw cancelled();
    }

    const tools = flags.probe ? await tryOut(engine, connection, draft.notes) : [];
    if (flags.probe) requireListed(stated, tools);
    const proposals = flags.trustAnnotations ? [] : tools.filter(({ tool }) => !stated.has(tool));
    const accepted = mayAsk ? await askForEffects(proposals) : asProposed(flags.yes ? proposals : []);
    const effects = new Map([...accepted, ...stated]);
    if (effects.size > 0) editor.set(["connections", name, "tools"], Object.fromEntries(effects));
    await editor.save();

    const rows = tools.map((tool) => ({ ...tool, effect: effects.get(tool.tool) ?? tool.effect }));
    const message = [
      `"${name}" is added to ${editor.path}. Its tools are the operations mcp.${name}.<tool>.`,
      ...draft.notes,
      ...(mayAsk || flags.yes || proposals.length === 0 ? [] : [UNACCEPTED]),
      `Agents have the capability "${engine.capability(connection, LOCAL_AGENT)}" on it. Restart what runs Stackhand.`,
    ];
    return { outcome: "ok", message: message.join(" "), data: flags.probe ? toTable(rows) : undefined };
  } finally {
    await editor.discardUnsaved();
  }
}

const UNACCEPTED =
  'Nobody accepted the proposed effects, so those tools count as destructive. Set them under "tools", or remove the server and add it with --yes.';

function requireFreeName(editor: ConfigEditor, name: string): void {
  if (!CONNECTION_NAME.test(name)) {
    throw new Problem(
      "invalid_arguments",
      `${quoteName(name)} cannot be a connection name. ${CONNECTION_NAME_RULE}`,
    );
  }
  if (editor.load().connections.some((connection) => connection.name === name)) {
    throw new Problem(
      "conflict",
      `There is a connection "${name}" already. Choose another name, or remove that one.`,
    );
  }
}

/** The file was valid before, so a fault is in what was asked for, and no line of the file holds it. */
function loadWithDraft(editor: ConfigEditor): Config {
  try {
    return editor.load();
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const fault = error.message.replace(editor.path, "").replace(/^:\d+: /, "");
    throw new Problem("invalid_arguments", `Nothing was added: ${fault}`);
  }
}

/** A signal ends the trial instead of the process, which would leave the stored secrets behind. */
async function tryOut(engine: Engine, connection: Connection, notes: string[]): Promise<ProbedTool[]> {
  const interrupt = new AbortController();
  const abort = () => interrupt.abort();
  process.once("SIGINT", abort).once("SIGTERM", abort);
  try {
    return await probeBridge(engine, connection, interrupt.signal);
  } catch (error) {
    if (interrupt.signal.aborted) throw cancelled();
    const { reason, message } = toProblem(error);
    const lead = "Nothing was added; --no-probe adds a server untried.";
    throw new ProviderProblem(reason, [lead, ...notes, message].join(" "));
  } finally {
    await engine.close();
    process.off("SIGINT", abort).off("SIGTERM", abort);
  }
}

function effectsIn(flags: string[]): Effects {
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

function requireListed(stated: Effects, tools: ProbedTool[]): void {
  const stray = strayEffects(stated.keys(), tools);
  if (stray.length > 0) throw new Problem("invalid_arguments", `Nothing was added. ${stray.join(" ")}`);
}

function asProposed(tools: ProbedTool[]): Effects {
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
  if (answer !== "each") return asProposed(answer === "all" ? tools : []);
  const choices = EFFECTS.map((effect): [Effect, string] => [effect, effect]);
  const effects: Effects = new Map();
  for (const { tool, proposed } of tools) effects.set(tool, await askChoice(tool, choices, proposed));
  return effects;
}
