import { type Command, Option } from "commander";
import { CAPABILITIES } from "../core/capability.ts";
import { toTable } from "../core/result.ts";
import { changeKey, createKey, describeKey, findKey, type KeyInput } from "../gateway/keys.ts";
import type { Cli } from "./cli.ts";
import { JSON_HELP } from "./options.ts";
import { printJson } from "./terminal.ts";

interface KeyFlags {
  capability?: string;
  expires?: string;
  connections?: string;
  allow?: string;
  spendLimit?: string;
  approval?: string;
  json?: boolean;
}

export function addKeyCommands(program: Command, cli: Cli): void {
  const keys = program.command("keys").description("Manage the keys of the gateway's clients.");

  addKeyOptions(keys.command("create").description("Create a key. It is shown only once."))
    .requiredOption("--name <name>", "the name of the client or person that uses the key")
    .action(async (flags: KeyFlags & { name: string }) => {
      const { key, warning, ...record } = await createKey(cli.engine, flags.name, parseKeyFlags(flags));
      const message = ["Copy the key now: it is not stored, and is not shown again.", warning]
        .join(" ")
        .trim();
      if (flags.json) return printJson({ outcome: "ok", message, key, ...record });
      cli.show({ outcome: "ok", message, data: { key, ...record } });
    });

  keys
    .command("list")
    .description("List the keys by their prefix.")
    .option("--json", JSON_HELP)
    .action(async ({ json }: KeyFlags) => {
      const all = await (await cli.engine.store()).keys.list();
      cli.show({ outcome: "ok", data: toTable(all.map(describeKey)) }, json);
    });

  addKeyOptions(
    keys.command("set").description("Change a key's settings, from its next request on.").argument("<name>"),
  ).action(async (name: string, flags: KeyFlags) => {
    const { warning, ...record } = await changeKey(
      cli.engine,
      await findKey(cli.engine, name),
      parseKeyFlags(flags),
    );
    cli.show({ outcome: "ok", message: warning, data: record }, flags.json);
  });

  keys
    .command("revoke")
    .description("Revoke a key, from its next request on.")
    .argument("<name>")
    .option("--json", JSON_HELP)
    .action(async (name: string, { json }: KeyFlags) => {
      const key = await findKey(cli.engine, name);
      await (await cli.engine.store()).keys.revoke(key.id);
      cli.show({ outcome: "ok", message: `The key "${key.name}" is revoked.` }, json);
    });
}

function addKeyOptions(command: Command): Command {
  return command
    .addOption(
      new Option("--capability <level>", "the key's highest capability; read for a new key").choices(
        CAPABILITIES,
      ),
    )
    .option("--expires <when>", "a time from now such as 30d, a date, or never")
    .option("--connections <names>", "the connections that the key may use, comma-separated, or all")
    .option("--allow <globs>", "the operations that the key may use, comma-separated, or all")
    .option(
      "--spend-limit <amount>",
      "how much the key may spend in 30 days, within the connections' limits, or none",
    )
    .addOption(
      new Option("--approval <mode>", "human: apply also needs a person's approval").choices([
        "confirm",
        "human",
      ]),
    )
    .option("--json", JSON_HELP);
}

/** `null` lifts a limit. */
function parseKeyFlags({
  capability,
  approval,
  expires,
  connections,
  allow,
  spendLimit,
}: KeyFlags): KeyInput {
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
