import { Argument, type Command, Option } from "commander";
import { toProblem } from "../core/problem.ts";
import { isJsonObject, type JsonObject } from "../core/result.ts";
import { normalise, validate } from "../engine/resolve/arguments.ts";
import { LOCAL_PERSON } from "../engine/runtime/caller.ts";
import { type Schema, schemaOf } from "../provider-api/schema.ts";
import type { Tool } from "../tools/tool.ts";
import { askAndApply } from "./approve.ts";
import { flagFor } from "./command-line.ts";
import { isPair, PAIRS_GO_TO, withMember } from "./pairs.ts";
import { EXIT_USAGE, type Shell } from "./shell.ts";
import { hasTerminal } from "./terminal.ts";

/** Tool schemas leave these to the server's instructions, to save tokens. */
const SHARED_HELP: Record<string, string> = {
  target: "a ref, or an exact name, id or domain",
  targets: "refs, or exact names, ids or domains",
  args: "the operation's arguments",
  fields: "the fields to show",
  cursor: "continue a result that was cut",
  connection: "the connection to use, where there are several",
  dry_run: "show what would change, and change nothing",
  request_id: "makes it safe to run the same command again",
  wait: "seconds to wait for the outcome (default 50)",
};

/** Makes a command from a tool's definition. */
export function addToolCommand(program: Command, shell: Shell, tool: Tool): void {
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
    // Every argument has a flag, also under the name that the tool gives it.
    const spellings = [...new Set([flagFor(name), `--${name}`])].map((flag) => optionFor(flag, name, schema));
    for (const [index, option] of spellings.entries()) {
      command.addOption(option.hideHelp(index > 0 || tool.positional.includes(name)));
    }
    return { name, schema, spellings };
  });
  command.option("--json", "print the result as one line of JSON");

  command.action(async () => {
    const given = command.opts<JsonObject>();
    const args: JsonObject = {};
    for (const { name, schema, spellings } of options) {
      const byFlag = spellings.map((option) => given[option.attributeName()]);
      const values = [byPosition(command, tool, name), ...byFlag].flat();
      const value = combine(
        command,
        name,
        schema,
        values.filter((each) => each !== undefined),
      );
      if (value !== undefined) args[name] = value;
    }
    await runTool(shell, tool, args, given.json === true);
  });
}

/** The words without a flag that belong to one argument. */
function byPosition(command: Command, tool: Tool, name: string): unknown[] {
  const words: unknown[] = [command.processedArgs[tool.positional.indexOf(name)] ?? []].flat();
  if (name === "query") return words.length > 0 ? [words.join(" ")] : [];
  const takesPairs = PAIRS_GO_TO[tool.name];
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
  const collect = (value: string, earlier: string[] = []) => [...earlier, value];
  return new Option(`${flag} <value>`, helpFor(name, schema)).argParser(collect);
}

/** One argument from all the places where it was given. */
function combine(command: Command, name: string, schema: Schema, values: unknown[]): unknown {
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
    // Not quoted in the message, since it may hold a secret.
  }
  return isJsonObject(parsed)
    ? { ...fields, ...parsed }
    : command.error(`error: ${flagFor(name)} takes NAME=value or a JSON object`);
}

async function runTool(shell: Shell, tool: Tool, args: JsonObject, json: boolean): Promise<void> {
  try {
    validate(tool.name, tool.args, normalise(tool.args, args));
  } catch (error) {
    const { reason, message } = toProblem(error);
    shell.show({ outcome: "refused", reason, message }, json);
    shell.exitCode = EXIT_USAGE;
    return;
  }

  let result = await shell.call(tool.name, args, { json });
  const mayPrompt = hasTerminal() && !json && !args.dry_run && tool.needs === "write";
  // What an agent may not do here, a person may, by answering the prompt.
  if (mayPrompt && result.reason === "capability" && !result.change) {
    result = await shell.call(tool.name, args, { caller: LOCAL_PERSON });
  }
  if (mayPrompt && result.outcome === "planned") await askAndApply(shell, result, args.wait);
  else shell.show(result, json);
}
