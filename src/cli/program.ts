import { Command, CommanderError, Option } from "commander";
import { describeCredential } from "../config/credentials.ts";
import type { Connection, Environment } from "../config/types.ts";
import { Problem, ProviderProblem } from "../core/problem.ts";
import { type Result, toTable } from "../core/result.ts";
import { VERSION } from "../core/version.ts";
import { CallScope } from "../engine/runtime/call-scope.ts";
import { LOCAL_AGENT, LOCAL_PERSON } from "../engine/runtime/caller.ts";
import type { Engine } from "../engine/runtime/engine.ts";
import { revealChange } from "../engine/secrets/reveal.ts";
import { type ProfileFlag, profiles } from "../profiles/registry.ts";
import { listOperations } from "../provider-api/manifest.ts";
import { providers } from "../providers/registry.ts";
import { definitions } from "../tools/definitions.ts";
import { describeTool } from "../tools/listing.ts";
import { howToConfigure } from "../tools/offer.ts";
import { tools } from "../tools/registry.ts";
import { addApproveCommand } from "./approve.ts";
import { addBridgeCommands } from "./bridge.ts";
import { Cli, EXIT_USAGE } from "./cli.ts";
import { addDocsCommands } from "./docs.ts";
import { addGatewayCommands } from "./gateway.ts";
import { addKeyCommands } from "./keys.ts";
import { JSON_HELP, profileOption } from "./options.ts";
import { addSetupCommands } from "./setup.ts";
import { addStoreCommands } from "./store.ts";
import { hasTerminal, printJson } from "./terminal.ts";
import { addToolCommand } from "./tool-command.ts";
import { rewordUsageError } from "./usage-error.ts";

interface JsonOption {
  json?: boolean;
}

/** Runs one command, and returns its exit code. */
export async function runCli(argv: string[], env: Environment, name = "stackhand"): Promise<number> {
  const cli = new Cli(env, name);
  // Ignore a broken pipe: a reader such as `head` may exit before the output ends.
  process.stdout.on("error", () => {});
  try {
    await buildProgram(cli).parseAsync(argv, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_USAGE;
    if (!(error instanceof Problem)) throw error;
    const outcome = error instanceof ProviderProblem ? "failed" : "refused";
    cli.show({ outcome, reason: error.reason, message: error.message }, argv.includes("--json"));
  } finally {
    await cli.close();
  }
  return cli.exitCode;
}

export function buildProgram(cli: Cli): Command {
  const program = new Command(cli.program)
    .description("Operate a self-hosted stack, from an MCP client or from here.")
    .version(VERSION)
    .enablePositionalOptions()
    .configureOutput({ outputError: (text, write) => write(rewordUsageError(text)) })
    .exitOverride();

  program.commandsGroup("Setting up:");
  addSetupCommands(program, cli);

  program.commandsGroup("Tools:");
  for (const tool of tools) addToolCommand(program, cli, tool);

  program.commandsGroup("Other commands:");
  program
    .command("mcp")
    .description("Serve MCP over standard input and output.")
    .addOption(profileOption())
    .addOption(new Option("--connection <name>", "serve only this connection").conflicts("profile"))
    .action(async ({ profile, connection }: ProfileFlag & { connection?: string }) => {
      if (profile) return (await profiles[profile]()).serveStdio(cli.env);
      return (await import("../mcp/stdio.ts")).serveMcp(cli.env, connection);
    });
  addGatewayCommands(program, cli);
  addKeyCommands(program, cli);
  addStoreCommands(program, cli);
  addApproveCommand(program, cli);
  addBridgeCommands(program, cli);
  addDocsCommands(program, cli);
  program
    .command("reveal")
    .description("Show the secrets that a change generated.")
    .argument("<change>")
    .option("--json", JSON_HELP)
    .action(async (change: string, { json }: JsonOption) => {
      const scope = new CallScope(cli.engine, { caller: hasTerminal() ? LOCAL_PERSON : LOCAL_AGENT });
      cli.show({ outcome: "ok", data: await revealChange(scope, change) }, json);
    });
  program
    .command("connections")
    .description("List the configured connections, without contacting them.")
    .option("--json", JSON_HELP)
    .action(({ json }: JsonOption) => cli.show(listConnections(cli.engine), json));
  program
    .command("manifest")
    .description("Print every tool and operation as JSON. Needs no network or credentials.")
    .option("--json", "print it on one line")
    .addOption(profileOption())
    .action(async ({ json, profile }: JsonOption & ProfileFlag) => {
      if (profile) return printJson((await profiles[profile]()).manifest(), json ? undefined : 2);
      const described = definitions.map((tool) => describeTool(tool, []));
      const { allStackOperations } = await import("../tools/batch.ts");
      printJson(
        { tools: described, operations: await listOperations(providers, allStackOperations) },
        json ? undefined : 2,
      );
    });
  program
    .command("demo")
    .description(
      'Run any command against a simulated stack. Without one, show a tour. "demo up" keeps a stack running.',
    )
    .argument("[command...]")
    .passThroughOptions()
    .action(async (command: string[]) => {
      const { runDemo } = await import("./demo.ts");
      cli.exitCode = await runDemo(command, cli.env, (argv, env) => runCli(argv, env, "stackhand demo"));
    });
  // Names only: with aliases and arguments, the first column leaves the descriptions no room to wrap.
  return program.helpCommand(true).configureHelp({ subcommandTerm: (command) => command.name() });
}

function addressOf({ url, socketPath, surfaces, onlySurface }: Connection): string {
  return socketPath ?? (onlySurface && surfaces?.[onlySurface]) ?? url;
}

function listConnections(engine: Engine): Result {
  const { connections, defaultConnection } = engine.config;
  const rows = connections.map((connection) => ({
    name: connection.name,
    provider: connection.provider,
    address: addressOf(connection),
    capability: engine.capability(connection, LOCAL_AGENT),
    credential: describeCredential(connection.credential),
    from: connection.origin,
    default: connection.name === defaultConnection || undefined,
  }));
  return {
    outcome: "ok",
    message: rows.length === 0 ? howToConfigure(engine, LOCAL_AGENT) : undefined,
    data: toTable(rows),
  };
}
