import { Argument, type Command, Option } from "commander";
import { toProblem } from "../core/problem.ts";
import { isJsonObject, type JsonObject } from "../core/result.ts";
import { normalise, validate } from "../engine/resolve/arguments.ts";
import { LOCAL_PERSON } from "../engine/runtime/caller.ts";
import { type Schema, schemaOf } from "../provider-api/schema.ts";
import type { Tool } from "../tools/tool.ts";
import { askAndApply } from "./approve.ts";
import { type Cli, EXIT_USAGE } from "./cli.ts";
import { flagFor } from "./command-line.ts";
import { collect, JSON_HELP } from "./options.ts";
import { isPair, PAIRS_ARGUMENT, withMember } from "./pairs.ts";
import { hasTerminal } from "./terminal.ts";

/** Help for the arguments that tool schemas leave undescribed, to save tokens. */
const SHARED_HELP: Record<string, string> = {
  target: "a ref, or an exact name, id or domain",
  targets: "refs, or exact names, ids or domains",
  args: "the operation's arguments",
  fields: "the fields to show",
  cursor: "continue a truncated result",
  connection: "the connection to use, where there are several",
  dry_run: "show what would change, and change nothing",
  request_id: "makes it safe to run the same command again",
  wait: "seconds to wait for the outcome (default 50)",
};

/** Makes a command from a tool's definition. */
export function addToolCommand(program: Command, cli: Cli, tool: Tool): void {
  const command = program.command(tool.name).description(tool.description);
  if (tool.name.includes("_")) command.alias(tool.name.replaceAll("_", "-"));

  const { properties = {} } = schemaOf(tool.args);
  for (const name of tool.positional) {
    const schema = properties[name] ?? {};
    const takesSeveral = schema.type === "array" || name === "query";
    command.addArgument(new Argument(`[${name}${takesSeveral ? "..." : ""}]`, helpFor(name, schema)));
  }
  if (properties.args) command.argument("[NAME=value...]", "the same as --args");
  const options = Object.entries(properties).map(([name, schema]) => {
    // Every argument has a flag, in both spellings: `--dry-run` and `--dry_run`.
    const spellings = [...new Set([flagFor(name), `--${name}`])].map((flag) => optionFor(flag, name, schema));
    for (const [index, option] of spellings.entries()) {
      command.addOption(option.hideHelp(index > 0 || tool.positional.includes(name)));
    }
    return { name, schema, spellings };
  });
  command.option("--json", JSON_HELP);

  command.action(async () => {
    const given = command.opts<JsonObject>();
    const args: JsonObject = {};
    for (const { name, schema, spellings } of options) {
      const byFlag = spellings.map((option) => given[option.attributeName()]);
      const values = [readPositionalWords(command, tool, name), ...byFlag].flat();
      const value = mergeValues(
        command,
        name,
        schema,
        values.filter((each) => each !== undefined),
      );
      if (value !== undefined) args[name] = value;
    }
    await runTool(cli, tool, args, given.json === true);
  });
}

/** The positional words that belong to one argument. */
function readPositionalWords(command: Command, tool: Tool, name: string): unknown[] {
  const words: unknown[] = [command.processedArgs[tool.positional.indexOf(name)] ?? []].flat();
  if (name === "query") return words.length > 0 ? [words.join(" ")] : [];
  const takesPairs = PAIRS_ARGUMENT[tool.name];
  if (name !== takesPairs) return takesPairs ? words.filter((word) => !isPair(word)) : words;
  // After an operation's id, any word is meant for its arguments, and may be JSON too.
  return command.args.filter((word, index) => isPair(word) || (name === "args" && index > 0));
}

function helpFor(name: string, schema: Schema): string {
  const help = schema.description ?? SHARED_HELP[name] ?? schema.enum?.join(", ") ?? "";
  if (schema.type === "object") return `${help}: NAME=value, repeated, or a JSON object`;
  return help;
}

function optionFor(flag: string, name: string, schema: Schema): Option {
  if (schema.type === "boolean") return new Option(flag, helpFor(name, schema));
  return new Option(`${flag} <value>`, helpFor(name, schema)).argParser(collect);
}

/** Merges the values that one argument was given, by position and by flag. */
function mergeValues(command: Command, name: string, schema: Schema, values: unknown[]): unknown {
  if (values.length === 0) return undefined;
  if (schema.type === "object") {
    return values.reduce<JsonObject>(
      (fields, value) => withEntries(command, name, fields, String(value)),
      {},
    );
  }
  if (values.length === 1) return values[0];
  if (schema.type === "array") return values;
  return command.error(`error: ${name} was given more than once`);
}

function withEntries(command: Command, name: string, fields: JsonObject, text: string): JsonObject {
  const [, key, value = ""] = /^([^={\s][^=]*)=(.*)$/s.exec(text) ?? [];
  // A variable's name may have a dot in it.
  if (key !== undefined)
    return name === "args" ? withMember(fields, key, value) : { ...fields, [key]: value };
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    // The text is not quoted in the error below, since it may hold a secret.
  }
  return isJsonObject(parsed)
    ? { ...fields, ...parsed }
    : command.error(`error: ${flagFor(name)} takes NAME=value or a JSON object`);
}

async function runTool(cli: Cli, tool: Tool, args: JsonObject, json: boolean): Promise<void> {
  try {
    validate(tool.name, tool.args, normalise(tool.args, args));
  } catch (error) {
    const { reason, message } = toProblem(error);
    cli.show({ outcome: "refused", reason, message }, json);
    cli.exitCode = EXIT_USAGE;
    return;
  }

  let result = await cli.call(tool.name, args, { json });
  const mayPrompt = hasTerminal() && !json && !args.dry_run && tool.needs === "write";
  // If agents lack the capability, plan the call as a person, who then approves it at the prompt.
  if (mayPrompt && result.reason === "capability" && !result.change) {
    result = await cli.call(tool.name, args, { caller: LOCAL_PERSON });
  }
  if (mayPrompt && result.outcome === "planned") await askAndApply(cli, result, args.wait);
  else cli.show(result, json);
}
