import { type Command, Option } from "commander";
import { ConfigEditor } from "../config/config-editor.ts";
import { listSecretSources } from "../config/credentials.ts";
import type { Connection } from "../config/types.ts";
import { CAPABILITIES } from "../core/capability.ts";
import { type Result, toTable } from "../core/result.ts";
import { LOCAL_AGENT } from "../engine/runtime/caller.ts";
import { providers } from "../providers/registry.ts";
import { bridgeNamed, describeBridge, describeUnknownTools, probeBridge } from "../setup/bridge/probe.ts";
import type { AddFlags } from "./bridge-add.ts";
import type { Cli } from "./cli.ts";
import { collect, JSON_HELP } from "./options.ts";

const EXAMPLES = `
Examples:
  stackhand bridge add files -- mcp-server-filesystem /srv/share
  stackhand bridge add wiki https://wiki.example.com/mcp
  stackhand bridge add github ./github/config.json`;

export function addBridgeCommands(program: Command, cli: Cli): void {
  const bridge = program.command("bridge").description("Put other MCP servers behind Stackhand.");

  bridge
    .command("add")
    .description("Test a server, propose an effect for each of its tools, and add it to the config file.")
    .argument("<name>")
    .argument("<server...>", "a URL, a marketplace config.json, or a command after --")
    .option("--env <NAME=value>", "a variable of the server, or a field of the listing", collect)
    .option(
      "--secret <NAME>",
      "like --env, but secret: read from the variable NAME, or prompted for",
      collect,
    )
    .option("--token-stdin", "for a URL: read its token from standard input")
    .option("--token-header <name>", "for a URL: the header that takes the token, if not Authorization")
    .option("--url <url>", "for a listing: the server's address, as reachable from this machine")
    .option("--container <name>", "for a listing: the container that runs it")
    .option("--local", "for a listing: run its command on this machine instead of in its container")
    .option("--effect <tool=effect>", "read, write or destructive, instead of the proposed effect", collect)
    .option(
      "--trust-annotations",
      "take effects from the server's annotations, also for tools that it adds later",
    )
    .addOption(
      new Option("--capability <level>", "the highest capability that agents get on it").choices(
        CAPABILITIES,
      ),
    )
    .option("--no-probe", "add it without starting it")
    .option("--yes", "accept the proposed effects, and ask nothing")
    .option("--json", JSON_HELP)
    .addHelpText("after", EXAMPLES)
    .showHelpAfterError(
      "A command with flags of its own goes after --, as in: bridge add NAME -- npx -y PACKAGE",
    )
    .action(async (name: string, server: string[], flags: AddFlags) => {
      const { addBridge } = await import("./bridge-add.ts");
      cli.show(await addBridge(cli, name, server, flags), flags.json);
    });

  bridge
    .command("list")
    .description("List the bridged servers, without starting them.")
    .option("--json", JSON_HELP)
    .action(({ json }: { json?: boolean }) => cli.show(listBridges(cli), json));

  bridge
    .command("probe")
    .description("Start a server, and list its tools with their effects.")
    .argument("<name>")
    .option("--json", JSON_HELP)
    .action(async (name: string, { json }: { json?: boolean }) => {
      cli.show(await probeResult(cli, name), json);
    });

  bridge
    .command("remove")
    .description(
      "Remove a server from the config file, and delete the secrets that bridge add stored for it.",
    )
    .argument("<name>")
    .option("--json", JSON_HELP)
    .action(async (name: string, { json }: { json?: boolean }) =>
      cli.show(await removeBridge(cli, name), json),
    );
}

function listBridges({ engine, program }: Cli): Result {
  const rows = engine.config.connections
    .filter(({ bridge }) => bridge)
    .map((connection) => ({
      name: connection.name,
      server: describeBridge(connection, engine.redactor),
      capability: engine.capability(connection, LOCAL_AGENT),
      effects: `${Object.keys(connection.bridge?.effects ?? {}).length} set`,
      others: connection.bridge?.trustAnnotations ? "as annotated" : "destructive",
    }));
  const message = rows.length === 0 ? `No server is bridged. Add one with: ${program} bridge add` : undefined;
  return { outcome: "ok", message, data: toTable(rows) };
}

async function probeResult({ engine }: Cli, name: string): Promise<Result> {
  const connection = bridgeNamed(engine.config.connections, name);
  const tools = await probeBridge(engine, connection);
  const unknownTools = describeUnknownTools(Object.keys(connection.bridge?.effects ?? {}), tools);
  return {
    outcome: "ok",
    message:
      unknownTools.length > 0 ? `Correct "tools" in the config file. ${unknownTools.join(" ")}` : undefined,
    data: toTable(tools.map((tool) => ({ ...tool }))),
    total: tools.length,
  };
}

async function removeBridge({ env }: Cli, name: string): Promise<Result> {
  const editor = new ConfigEditor(env, providers);
  const before = editor.load();
  const connection = bridgeNamed(before.connections, name);
  editor.remove(["connections", name]);
  if (before.defaultConnection === name) editor.remove(["defaultConnection"]);
  await editor.save();

  const stillUsed = editor.load().connections.flatMap(secretFilesOf);
  const labels = ["token", ...Object.keys(connection.bridge?.program?.env ?? {})];
  const own = labels
    .map((label) => `${name}.${label}`)
    .filter((file) => secretFilesOf(connection).includes(editor.secretPath(file)))
    .filter((file) => !stillUsed.includes(editor.secretPath(file)));
  for (const file of own) await editor.deleteSecret(file);
  const secrets = own.length > 0 ? `, and its stored secrets were deleted` : "";
  return {
    outcome: "ok",
    message: `"${name}" was removed from ${editor.path}${secrets}. Restart your MCP client or the gateway.`,
  };
}

function secretFilesOf(connection: Connection): string[] {
  return listSecretSources(connection).flatMap((source) => (source.from === "file" ? source.path : []));
}
