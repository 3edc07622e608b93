import { type Command, Option } from "commander";
import { ConfigEditor } from "../config/config-editor.ts";
import type { Connection } from "../config/types.ts";
import { CAPABILITIES } from "../core/capability.ts";
import { type Result, toTable } from "../core/result.ts";
import { LOCAL_AGENT } from "../engine/runtime/caller.ts";
import { providers } from "../providers/registry.ts";
import { bridgeNamed, describeBridge, probeBridge, strayEffects } from "../setup/bridge/probe.ts";
import type { AddFlags } from "./bridge-add.ts";
import type { Shell } from "./shell.ts";

const JSON_HELP = "print the result as one line of JSON";
const EXAMPLES = `
Examples:
  stackhand bridge add files -- mcp-server-filesystem /srv/share
  stackhand bridge add wiki https://wiki.example.com/mcp
  stackhand bridge add github ./github/config.json`;

const collect = (value: string, earlier: string[] = []) => [...earlier, value];

export function addBridgeCommands(program: Command, shell: Shell): void {
  const bridge = program.command("bridge").description("Put other MCP servers behind Stackhand.");

  bridge
    .command("add")
    .description("Try a server, propose an effect for each of its tools, and add it to the config file.")
    .argument("<name>")
    .argument("<server...>", "a URL, a marketplace config.json, or a command after --")
    .option("--env <NAME=value>", "a variable of the server, or a field of the listing", collect)
    .option("--secret <NAME>", "the same, taken from the variable NAME or asked for", collect)
    .option("--token-stdin", "for a URL: read its token from standard input")
    .option("--token-header <name>", "for a URL: the header that takes the token, if not Authorization")
    .option("--url <url>", "for a listing: its address from here")
    .option("--container <name>", "for a listing: the container that runs it")
    .option("--local", "for a listing: run its command on this machine instead of in its container")
    .option("--effect <tool=effect>", "read, write or destructive, in place of the proposal", collect)
    .option("--trust-annotations", "let the server's annotations decide, for later tools too")
    .addOption(
      new Option("--capability <level>", "the most that agents may do with it").choices(CAPABILITIES),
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
      shell.show(await addBridge(shell, name, server, flags), flags.json);
    });

  bridge
    .command("list")
    .description("List the bridged servers. Starts none.")
    .option("--json", JSON_HELP)
    .action(({ json }: { json?: boolean }) => shell.show(listBridges(shell), json));

  bridge
    .command("probe")
    .description("Start a server, and list its tools with their effects.")
    .argument("<name>")
    .option("--json", JSON_HELP)
    .action(async (name: string, { json }: { json?: boolean }) => {
      shell.show(await probeResult(shell, name), json);
    });

  bridge
    .command("remove")
    .description("Take a server out of the config file, with the secrets that add stored for it.")
    .argument("<name>")
    .option("--json", JSON_HELP)
    .action(async (name: string, { json }: { json?: boolean }) =>
      shell.show(await removeBridge(shell, name), json),
    );
}

function listBridges({ engine, program }: Shell): Result {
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

async function probeResult({ engine }: Shell, name: string): Promise<Result> {
  const connection = bridgeNamed(engine.config.connections, name);
  const tools = await probeBridge(engine, connection);
  const stray = strayEffects(Object.keys(connection.bridge?.effects ?? {}), tools);
  return {
    outcome: "ok",
    message: stray.length > 0 ? `Correct "tools" in the config file. ${stray.join(" ")}` : undefined,
    data: toTable(tools.map((tool) => ({ ...tool }))),
    total: tools.length,
  };
}

async function removeBridge({ env }: Shell, name: string): Promise<Result> {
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
  const secrets = own.length > 0 ? `, and its stored secrets are deleted` : "";
  return {
    outcome: "ok",
    message: `"${name}" is removed from ${editor.path}${secrets}. Restart what runs Stackhand.`,
  };
}

function secretFilesOf({ credential, bridge }: Connection): string[] {
  const sources = [credential, ...Object.values(bridge?.program?.env ?? {})];
  return sources.flatMap((source) =>
    typeof source === "object" && source.from === "file" ? source.path : [],
  );
}
