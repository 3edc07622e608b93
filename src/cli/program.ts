import { Command, CommanderError, Option } from "commander";
import { describeCredential } from "../config/credentials.ts";
import type { Connection, Environment } from "../config/types.ts";
import { Problem, ProviderProblem } from "../core/problem.ts";
import { type Result, toTable } from "../core/result.ts";
import { VERSION } from "../core/version.ts";
import { revealChange } from "../engine/secrets/reveal.ts";
import { CallScope } from "../engine/runtime/call-scope.ts";
import { LOCAL_AGENT, LOCAL_PERSON } from "../engine/runtime/caller.ts";
import type { Engine } from "../engine/runtime/engine.ts";
import { type ProfileFlag, profiles } from "../profiles/registry.ts";
import { listOperations } from "../provider-api/manifest.ts";
import { providers } from "../providers/registry.ts";
import { definitions } from "../tools/definitions.ts";
import { describeTool } from "../tools/listing.ts";
import { howToConfigure } from "../tools/offer.ts";
import { tools } from "../tools/registry.ts";
import { addApproveCommand } from "./approve.ts";
import { addBridgeCommands } from "./bridge.ts";
import { addDocsCommands } from "./docs.ts";
import { addGatewayCommands } from "./gateway.ts";
import { addKeyCommands } from "./keys.ts";
import { profileOption } from "./profile.ts";
import { addSetupCommands } from "./setup.ts";
import { EXIT_USAGE, Shell } from "./shell.ts";
import { addStoreCommands } from "./store.ts";
import { hasTerminal, printJson } from "./terminal.ts";
import { addToolCommand } from "./tool-command.ts";
import { rewordUsageError } from "./usage-error.ts";

interface JsonOption {
  json?: boolean;
}

/** Runs one command, and returns its exit code. */
export async function runCli(argv: string[], env: Environment, name = "stackhand"): Promise<number> {
  const shell = new Shell(env, name);
  // A reader such as `head` may leave before the output ends.
  process.stdout.on("error", () => {});
  try {
    await buildProgram(shell).parseAsync(argv, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_USAGE;
    if (!(error instanceof Problem)) throw error;
    const outcome = error instanceof ProviderProblem ? "failed" : "refused";
    shell.show({ outcome, reason: error.reason, message: error.message }, argv.includes("--json"));
  } finally {
    await shell.close();
  }
  return shell.exitCode;
}

export function buildProgram(shell: Shell): Command {
  const program = new Command(shell.program)
    .description("Operate a self-hosted stack, from an MCP client or from here.")
    .version(VERSION)
    .enablePositionalOptions()
    .configureOutput({ outputError: (text, write) => write(rewordUsageError(text)) })
    .exitOverride();

  program.commandsGroup("Setting up:");
  addSetupCommands(program, shell);

  program.commandsGroup("Tools:");
  for (const tool of tools) addToolCommand(program, shell, tool);

  program.commandsGroup("Other commands:");
  program
    .command("mcp")
    .description("Serve MCP over standard input and output.")
    .addOption(profileOption())
    .addOption(new Option("--connection <name>", "serve only this connection").conflicts("profile"))
    .action(async ({ profile, connection }: ProfileFlag & { connection?: string }) => {
      if (profile) return (await profiles[profile]()).serveStdio(shell.env);
      return (await import("../mcp/stdio.ts")).serveMcp(shell.env, connection);
    });
  addGatewayCommands(program, shell);
  addKeyCommands(program, shell);
  addStoreCommands(program, shell);
  addApproveCommand(program, shell);
  addBridgeCommands(program, shell);
  addDocsCommands(program, shell);
  program
    .command("reveal")
    .description("Show the secrets that a change generated.")
    .argument("<change>")
    .option("--json", "print the result as one line of JSON")
    .action(async (change: string, { json }: JsonOption) => {
      const scope = new CallScope(shell.engine, { caller: hasTerminal() ? LOCAL_PERSON : LOCAL_AGENT });
      shell.show({ outcome: "ok", data: await revealChange(scope, change) }, json);
    });
  program
    .command("connections")
    .description("List what is configured. Contacts nothing.")
    .option("--json", "print the result as one line of JSON")
    .action(({ json }: JsonOption) => shell.show(listConnections(shell.engine), json));
  program
    .command("manifest")
    .description("Print every tool and operation as JSON. Needs no network or credentials.")
    .option("--json", "print it on one line")
    .addOption(profileOption())
    .action(async ({ json, profile }: JsonOption & ProfileFlag) => {
      if (profile) return printJson((await profiles[profile]()).manifest(), json ? undefined : 2);
      const described = definitions.map((tool) => describeTool(tool, []));
      const { stackOperations } = await import("../workflows/operations.ts");
      printJson(
        { tools: described, operations: await listOperations(providers, stackOperations) },
        json ? undefined : 2,
      );
    });
  program
    .command("demo")
    .description('Run any command against a simulated stack. Alone, a short tour; "demo up" keeps one stack.')
    .argument("[command...]")
    .passThroughOptions()
    .action(async (command: string[]) => {
      const { runDemo } = await import("./demo.ts");
      shell.exitCode = await runDemo(command, shell.env, (argv, env) => runCli(argv, env, "stackhand demo"));
    });
  return program;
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
