import { settingsOf } from "../bridge/draft.ts";
import { bridgeNamed, describeBridge, type ProbedTool, probeBridge } from "../bridge/probe.ts";
import { ConfigEditor } from "../config/config-editor.ts";
import { quoteName } from "../config/literals.ts";
import { CONNECTION_NAME, CONNECTION_NAME_RULE } from "../config/schema.ts";
import { type Capability, EFFECTS, type Effect } from "../core/capability.ts";
import { didYouMean } from "../core/nearest.ts";
import { Problem, UpstreamProblem } from "../core/problem.ts";
import { type Result, toTable } from "../core/result.ts";
import { LOCAL_AGENT } from "../engine/caller.ts";
import { Engine } from "../engine/engine.ts";
import { providers } from "../providers/registry.ts";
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
    const engine = new Engine(editor.load(), providers);
    const connection = bridgeNamed(engine.config.connections, name);
    if (mayAsk && isListing(server)) {
      for (const note of draft.notes) console.error(printable(note));
      if (!(await askYesNo(`Use ${describeBridge(connection, engine.redactor)}?`))) throw cancelled();
    }

    const tools = flags.probe
      ? await probeBridge(engine, connection)
          .catch(notAdded)
          .finally(() => engine.close())
      : [];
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
  'Nobody accepted the proposed effects, so those tools count as destructive. Set them under "tools", or add the server with --yes.';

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

function notAdded({ reason, message }: Problem): never {
  throw new UpstreamProblem(reason, `Nothing was added; --no-probe adds a server untried. ${message}`);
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
  const names = tools.map(({ tool }) => tool);
  const unknown = [...stated.keys()].find((tool) => !names.includes(tool));
  if (unknown === undefined) return;
  throw new Problem(
    "invalid_arguments",
    `Nothing was added: the server has no tool "${unknown}".${didYouMean(unknown, names)}`,
  );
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
