import { withoutUnset } from "../config/variables.ts";
import { Problem } from "../core/problem.ts";
import type { Result } from "../core/result.ts";
import { signInLink } from "../dashboard/link.ts";
import { LOCAL_AGENT, LOCAL_PERSON } from "../engine/runtime/caller.ts";
import type { Engine } from "../engine/runtime/engine.ts";
import { gatewayAddress, gatewaySettings } from "../gateway/settings.ts";
import type { Cli } from "./cli.ts";
import { hasTerminal } from "./terminal.ts";

export interface DashboardFlags {
  url?: string;
  port?: string;
  signOut?: boolean;
  json?: boolean;
}

export async function runDashboardCommand(cli: Cli, flags: DashboardFlags): Promise<Result> {
  const { engine } = cli;
  if (flags.signOut) {
    await (await engine.store()).signIns.endAll();
    return {
      outcome: "ok",
      message: "All dashboard sessions are signed out, and all unused links are revoked.",
    };
  }
  if (cli.isDemo) throw new Problem("unsupported", `In the demo, ${cli.program} serve prints the link.`);
  if (!hasTerminal() && !agentsHaveSamePermissions(engine)) {
    throw new Problem(
      "capability",
      "The dashboard can do more than an agent may, so its link is given only to a person. Run this at a terminal.",
    );
  }
  const settings = gatewaySettings(withoutUnset(cli.env), { port: flags.port });
  if (!settings.dashboard)
    throw new Problem("not_configured", "The dashboard is turned off. Unset STACKHAND_DASHBOARD.");
  const address = gatewayAddress(flags.url, settings);
  return {
    outcome: "ok",
    message:
      "This link works once, within ten minutes, and only while stackhand serve runs with these settings.",
    data: { link: await signInLink(await engine.store(), address) },
  };
}

function agentsHaveSamePermissions(engine: Engine): boolean {
  return engine
    .connectionsFor(LOCAL_AGENT)
    .every(
      (connection) =>
        connection.approval !== "human" &&
        engine.capability(connection, LOCAL_AGENT) === engine.capability(connection, LOCAL_PERSON),
    );
}
