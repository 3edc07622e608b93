import type { Command } from "commander";
import { withoutUnset } from "../config/variables.ts";
import { Problem } from "../core/problem.ts";
import { toTable } from "../core/result.ts";
import type { ServeFlags } from "../gateway/settings.ts";
import { type ProfileFlag, profiles } from "../profiles/registry.ts";
import { parseSince } from "../tools/since.ts";
import type { DashboardFlags } from "./dashboard.ts";
import { profileOption } from "./profile.ts";
import type { Shell } from "./shell.ts";

const JSON_HELP = "print the result as one line of JSON";

interface HealthFlags extends ProfileFlag {
  url?: string;
  port?: string;
  deep?: boolean;
  json?: boolean;
}

export function addGatewayCommands(program: Command, shell: Shell): void {
  program
    .command("serve")
    .description("Serve MCP over HTTP to clients with a key, and the dashboard.")
    .option("--host <address>", "the address to listen on (default 127.0.0.1)")
    .option("--port <number>", "the port to listen on (default 8080)")
    .addOption(profileOption())
    .action(async ({ profile, ...flags }: ServeFlags & ProfileFlag) => {
      if (profile) return (await profiles[profile]()).serveHttp(shell.env, flags);
      // A link opens the dashboard to whoever reads it, so it is never written to a log.
      const showLink = shell.isDemo || process.stderr.isTTY;
      return (await import("../serve.ts")).serveHttp(shell.env, flags, {
        showLink,
        program: shell.program,
      });
    });

  program
    .command("dashboard")
    .description("Print a one-time link that signs you in to a running gateway's dashboard.")
    .option("--url <address>", "where your browser finds it, if not where serve would listen on this machine")
    .option("--port <number>", "its port on this machine")
    .option("--sign-out", "end every session and every unused link instead")
    .option("--json", JSON_HELP)
    .action(async (flags: DashboardFlags) => {
      const { runDashboardCommand } = await import("./dashboard.ts");
      shell.show(await runDashboardCommand(shell, flags), flags.json);
    });

  program
    .command("healthcheck")
    .description("Check a running gateway.")
    .option("--url <address>", "where it is, if not where serve would listen on this machine")
    .option("--port <number>", "its port on this machine")
    .option("--deep", "also shake hands and read each connection, with STACKHAND_KEY or a key made for it")
    .option("--json", JSON_HELP)
    .addOption(profileOption().conflicts("deep"))
    .action(async (flags: HealthFlags) => shell.show(await healthcheck(shell, flags), flags.json));

  program
    .command("audit")
    .description("List the gateway's calls, newest first.")
    .option("--key <name>", "only this key's")
    .option("--since <age>", "such as 2h, 7d or a date")
    .option("--limit <rows>", "at most so many", "50")
    .option("--json", JSON_HELP)
    .action(
      async ({
        key,
        since,
        limit,
        json,
      }: {
        key?: string;
        since?: string;
        limit: string;
        json?: boolean;
      }) => {
        if (!/^[1-9]\d{0,5}$/.test(limit))
          throw new Problem("invalid_arguments", "--limit takes a whole number from 1 to 999999.");
        const { audit } = await shell.engine.store();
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
        shell.show({ outcome: "ok", data: toTable(rows, columns) }, json);
      },
    );
}

async function healthcheck(shell: Shell, { url, port, deep, profile }: HealthFlags) {
  const [{ checkDeeply, checkHealth }, { gatewaySettings, gatewayAddress }] = await Promise.all([
    import("../gateway/healthcheck.ts"),
    import("../gateway/settings.ts"),
  ]);
  const env = withoutUnset(shell.env);
  const listening = async () =>
    profile ? (await profiles[profile]()).listening(shell.env, { port }) : gatewaySettings(env, { port });
  const own = url === undefined ? await listening() : undefined;
  const target = { url: gatewayAddress(url, own), ownCertificate: own?.tls?.cert };
  return deep ? checkDeeply(target, () => shell.engine, env.STACKHAND_KEY?.trim()) : checkHealth(target);
}
