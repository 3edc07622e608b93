import { type Command, Option } from "commander";
import { CAPABILITIES } from "../core/capability.ts";
import { Problem } from "../core/problem.ts";
import { providers } from "../providers/registry.ts";
import type { InitFlags } from "./init-questions.ts";
import type { InstallFlags } from "./install.ts";
import type { Shell } from "./shell.ts";

const JSON_HELP = "print the result as one line of JSON";
const CLIENTS = `
Clients:
  claude-code, claude-desktop, codex, cursor, vscode, zed, opencode, gemini, kimi-code, kimi-cli, minimax, hermes
  dsh and litellm get a snippet to paste`;
const INIT_EXAMPLE = `
Without a terminal, the token is read from standard input:
  stackhand init --provider coolify --url https://coolify.example.com --capability write < token.txt`;

const collect = (value: string, earlier: string[] = []) => [...earlier, ...value.split(",")];

export function addSetupCommands(program: Command, shell: Shell): void {
  const { isDemo } = shell;
  const notInDemo = () => {
    if (!isDemo) return;
    throw new Problem(
      "unsupported",
      "The demo leaves your settings and clients alone. Run this without demo.",
    );
  };
  const kinds = providers.filter(({ guide }) => guide).map(({ name }) => name);

  program
    .command("init")
    .description("Add a connection: try its token, store it, and choose what agents may do.")
    .addOption(new Option("--provider <name>", "what to connect").choices(kinds))
    .option("--name <name>", "the connection's name; by default the provider's")
    .option("--url <url>", "its address; built in for Hetzner and Robot")
    .option("--user <user>", "for Robot: the webservice user, whose password is the token")
    .option("--ca-file <path>", "PEM certificates to trust in place of the built-in ones")
    .option("--token-stdin", "read the token from standard input, even where it is optional")
    .addOption(
      new Option("--store <where>", "where to keep the token; unasked, a file").choices(["keychain", "file"]),
    )
    .addOption(new Option("--capability <level>", "what agents may do; unasked, read").choices(CAPABILITIES))
    .option("--no-check", "add it without trying it")
    .option("--client <name>", "then install in this client; may be repeated", collect)
    .option("--yes", "ask for nothing that has a default")
    .option("--json", JSON_HELP)
    .addHelpText("after", INIT_EXAMPLE)
    .hook("preAction", notInDemo)
    .action(async (flags: InitFlags) => (await import("./init.ts")).init(shell, flags));

  const clientCommand = (name: string, description: string, connectionHelp: string) =>
    program
      .command(name)
      .description(description)
      .option("--client <name>", "may be repeated; by default, all that are found", collect)
      .addOption(new Option("--scope <scope>", "whose file").choices(["user", "project"]).default("user"))
      .option("--connection <name>", connectionHelp)
      .option("--dry-run", "show the diff, and write nothing")
      .option("--yes", "write without asking")
      .option("--json", JSON_HELP)
      .addHelpText("after", CLIENTS)
      .hook("preAction", notInDemo);

  clientCommand("install", "Add Stackhand to MCP clients.", "make an entry that serves only this connection")
    .option("--print", "print the entry to paste yourself, and write nothing")
    .option("--pin", "point at this very copy and this very Node, not at the links to them")
    .action(async (flags: InstallFlags) => {
      const { install } = await import("./install.ts");
      const { showOutcome } = await import("./install-outcome.ts");
      showOutcome(shell, await install(shell.engine, flags), flags);
    });

  clientCommand(
    "uninstall",
    "Take Stackhand out of MCP clients.",
    "only the entry for this connection",
  ).action(async (flags: InstallFlags) => {
    const { uninstall } = await import("./install.ts");
    const { showOutcome } = await import("./install-outcome.ts");
    showOutcome(shell, await uninstall(shell.env, flags), flags);
  });

  program
    .command("doctor")
    .description("Check the config, each connection, the store and the clients. Only reads.")
    .option("--json", JSON_HELP)
    .addHelpText("after", "\nExit code: 0, 1 for warnings, 2 for a credential written in a config file.")
    .action(async ({ json = false }: { json?: boolean }) => {
      await (await import("./doctor.ts")).doctor(shell, { json, withClients: !isDemo });
    });
}
