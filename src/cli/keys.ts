import { type Command, Option } from "commander";
import { CAPABILITIES } from "../core/capability.ts";
import { toTable } from "../core/result.ts";
import { changeKey, createKey, describeKey, findKey, type KeyInput } from "../gateway/keys.ts";
import type { Shell } from "./shell.ts";
import { printJson } from "./terminal.ts";

const JSON_HELP = "print the result as one line of JSON";

interface KeyFlags {
  capability?: string;
  expires?: string;
  connections?: string;
  allow?: string;
  spendLimit?: string;
  approval?: string;
  json?: boolean;
}

export function addKeyCommands(program: Command, shell: Shell): void {
  const keys = program.command("keys").description("Manage the keys of the gateway's clients.");

  withSettings(keys.command("create").description("Make a key, and show it this once."))
    .requiredOption("--name <name>", "whose key it is")
    .action(async (flags: KeyFlags & { name: string }) => {
      const { key, warning, ...record } = await createKey(shell.engine, flags.name, inputOf(flags));
      const message = ["Keep the key now: it is not stored, and is not shown again.", warning]
        .join(" ")
        .trim();
      if (flags.json) return printJson({ outcome: "ok", message, key, ...record });
      shell.show({ outcome: "ok", message, data: { key, ...record } });
    });

  keys
    .command("list")
    .description("List the keys by their prefix.")
    .option("--json", JSON_HELP)
    .action(async ({ json }: KeyFlags) => {
      const all = await (await shell.engine.store()).keys.list();
      shell.show({ outcome: "ok", data: toTable(all.map(describeKey)) }, json);
    });

  withSettings(
    keys.command("set").description("Change a key, from its next request on.").argument("<name>"),
  ).action(async (name: string, flags: KeyFlags) => {
    const { warning, ...record } = await changeKey(
      shell.engine,
      await findKey(shell.engine, name),
      inputOf(flags),
    );
    shell.show({ outcome: "ok", message: warning, data: record }, flags.json);
  });

  keys
    .command("revoke")
    .description("End a key, from its next request on.")
    .argument("<name>")
    .option("--json", JSON_HELP)
    .action(async (name: string, { json }: KeyFlags) => {
      const key = await findKey(shell.engine, name);
      await (await shell.engine.store()).keys.revoke(key.id);
      shell.show({ outcome: "ok", message: `The key "${key.name}" is revoked.` }, json);
    });
}

function withSettings(command: Command): Command {
  return command
    .addOption(
      new Option("--capability <level>", "the most that it may do (a new key: read)").choices(CAPABILITIES),
    )
    .option("--expires <when>", "a time from now such as 30d, a date, or never")
    .option("--connections <names>", "the only connections that it reaches, with commas, or all")
    .option("--allow <globs>", "the only operations that it may use, with commas, or all")
    .option(
      "--spend-limit <amount>",
      "the most of the connections' spend limits that it may use in 30 days, or none",
    )
    .addOption(
      new Option("--approval <mode>", "human: apply also needs a person's yes").choices(["confirm", "human"]),
    )
    .option("--json", JSON_HELP);
}

/** `null` lifts a limit. */
function inputOf({ capability, approval, expires, connections, allow, spendLimit }: KeyFlags): KeyInput {
  const list = (text: string | undefined) =>
    text === "all" ? null : text?.split(/,(?![^{]*\})/).map((item) => item.trim());
  const amount = spendLimit && /^\d+(\.\d{1,2})?$/.test(spendLimit) ? Number(spendLimit) : spendLimit;
  return {
    capability,
    approval,
    expires: expires === "never" ? null : expires,
    connections: list(connections),
    allow: list(allow),
    spendLimit: amount === "none" ? null : amount,
  };
}
