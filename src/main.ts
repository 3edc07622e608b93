#!/usr/bin/env node
import { ConfigError } from "./config/types.ts";

const argv = process.argv.slice(2);
try {
  // Clients start the server often, so it does not wait for the command-line parser.
  if (argv.length === 1 && argv[0] === "mcp") {
    const { serveMcp } = await import("./mcp/stdio.ts");
    await serveMcp(process.env);
  } else {
    const { runCli } = await import("./cli/program.ts");
    process.exitCode = await runCli(argv, process.env);
  }
} catch (error) {
  if (!(error instanceof ConfigError)) throw error;
  console.error(`stackhand: ${error.message}`);
  process.exitCode = 2;
}
