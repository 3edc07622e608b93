import { withoutUnset } from "../config/variables.ts";
import { Problem } from "../core/problem.ts";
import type { Result } from "../core/result.ts";
import { signInLink } from "../dashboard/link.ts";
import { LOCAL_AGENT, LOCAL_PERSON } from "../engine/runtime/caller.ts";
import type { Engine } from "../engine/runtime/engine.ts";
import { gatewayAddress, gatewaySettings } from "../gateway/settings.ts";
import type { Shell } from "./shell.ts";
import { hasTerminal } from "./terminal.ts";

export interface DashboardFlags {
  url?: string;
  port?: string;
  signOut?: boolean;
  json?: boolean;
}

export async function runDashboardCommand(shell: Shell, flags: DashboardFlags): Promise<Result> {
  const { engine } = shell;
  if (flags.signOut) {
    await (await engine.store()).signIns.endAll();
    return { outcome: "ok", message: "Every session and every unused link has ended." };
  }
  if (shell.isDemo) throw new Problem("unsupported", `In the demo, ${shell.program} serve prints the link.`);
  if (!hasTerminal() && !agentsCanDoAll(engine)) {
    throw new Problem(
      "capability",
      "The dashboard can do more than an agent may, so its link is given only to a person. Run this at a terminal.",
    );
  }
  const settings = gatewaySettings(withoutUnset(shell.env), { port: flags.port });
  if (!settings.dashboard)
    throw new Problem("not_configured", "The dashboard is turned off. Unset STACKHAND_DASHBOARD.");
  const address = gatewayAddress(flags.url, settings);
  return {
    outcome: "ok",
    message: "This link works once, within ten minutes, while stackhand serve runs with these settings.",
    data: { link: await signInLink(await engine.store(), address) },
  };
}

function agentsCanDoAll(engine: Engine): boolean {
  return engine
    .connectionsFor(LOCAL_AGENT)
    .every(
      (connection) =>
        connection.approval !== "human" &&
        engine.capability(connection, LOCAL_AGENT) === engine.capability(connection, LOCAL_PERSON),
    );
}
