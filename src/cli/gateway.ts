import type { Command } from "commander";
import { withoutUnset } from "../config/variables.ts";
import { Problem } from "../core/problem.ts";
import { type Result, toTable } from "../core/result.ts";
import type { ServeFlags } from "../gateway/settings.ts";
import { type ProfileFlag, profiles } from "../profiles/registry.ts";
import { parseSince } from "../tools/since.ts";
import type { Cli } from "./cli.ts";
import type { DashboardFlags } from "./dashboard.ts";
import { JSON_HELP, profileOption } from "./options.ts";

interface HealthFlags extends ProfileFlag {
  url?: string;
  port?: string;
  deep?: boolean;
  json?: boolean;
}

interface AuditFlags {
  key?: string;
  since?: string;
  limit: string;
  json?: boolean;
}

export function addGatewayCommands(program: Command, cli: Cli): void {
  program
    .command("serve")
    .description("Serve MCP over HTTP to clients with a key, and the dashboard.")
    .option("--host <address>", "the address to listen on (default 127.0.0.1)")
    .option("--port <number>", "the port to listen on (default 8080)")
    .addOption(profileOption())
    .action(async ({ profile, ...flags }: ServeFlags & ProfileFlag) => {
      if (profile) return (await profiles[profile]()).serveHttp(cli.env, flags);
      // Anyone who reads the link can sign in with it, so it is never written to a log.
      const showLink = cli.isDemo || process.stderr.isTTY;
      return (await import("../serve.ts")).serveHttp(cli.env, flags, {
        showLink,
        program: cli.program,
      });
    });

  program
    .command("dashboard")
    .description("Print a one-time link that signs you in to a running gateway's dashboard.")
    .option(
      "--url <address>",
      "the gateway's address in your browser (default: where serve listens on this machine)",
    )
    .option("--port <number>", "the gateway's port on this machine")
    .option("--sign-out", "sign out all sessions and revoke all unused links instead")
    .option("--json", JSON_HELP)
    .action(async (flags: DashboardFlags) => {
      const { runDashboardCommand } = await import("./dashboard.ts");
      cli.show(await runDashboardCommand(cli, flags), flags.json);
    });

  program
    .command("healthcheck")
    .description("Check a running gateway.")
    .option("--url <address>", "the gateway's address (default: where serve listens on this machine)")
    .option("--port <number>", "the gateway's port on this machine")
    .option(
      "--deep",
      "also do an MCP handshake and read each connection, with STACKHAND_KEY or a temporary key",
    )
    .option("--json", JSON_HELP)
    .addOption(profileOption().conflicts("deep"))
    .action(async (flags: HealthFlags) => cli.show(await healthcheck(cli, flags), flags.json));

  program
    .command("audit")
    .description("List the gateway's calls, newest first.")
    .option("--key <name>", "only calls made with this key")
    .option("--since <age>", "only calls since an age such as 2h or 7d, or a date")
    .option("--limit <rows>", "the maximum number of rows", "50")
    .option("--json", JSON_HELP)
    .action(async (flags: AuditFlags) => cli.show(await listAuditLog(cli, flags), flags.json));
}

async function listAuditLog(cli: Cli, { key, since, limit }: AuditFlags): Promise<Result> {
  if (!/^[1-9]\d{0,5}$/.test(limit))
    throw new Problem("invalid_arguments", "--limit takes a whole number from 1 to 999999.");
  const { audit } = await cli.engine.store();
  const entries = await audit.list({
    name: key,
    since: since ? parseSince(since).getTime() : 0,
    limit: Number(limit),
  });
  const rows = entries.map(({ at, name, ...entry }) => ({
    ...entry,
    at: new Date(at).toISOString(),
    key: name,
  }));
  const columns = ["at", "key", "address", "tool", "subject", "outcome", "reason", "change", "ms"];
  return { outcome: "ok", data: toTable(rows, columns) };
}

async function healthcheck(cli: Cli, { url, port, deep, profile }: HealthFlags) {
  const [{ checkDeeply, checkHealth }, { gatewaySettings, gatewayAddress }] = await Promise.all([
    import("../gateway/healthcheck.ts"),
    import("../gateway/settings.ts"),
  ]);
  const env = withoutUnset(cli.env);
  const listening = async () =>
    profile ? (await profiles[profile]()).listening(cli.env, { port }) : gatewaySettings(env, { port });
  const own = url === undefined ? await listening() : undefined;
  const target = { url: gatewayAddress(url, own), ownCertificate: own?.tls?.cert };
  return deep ? checkDeeply(target, () => cli.engine, env.STACKHAND_KEY?.trim()) : checkHealth(target);
}
