import { existsSync } from "node:fs";
import { dataFolder } from "../config/paths.ts";
import type { Environment } from "../config/types.ts";
import { withoutUnset } from "../config/variables.ts";
import { Problem } from "../core/problem.ts";
import type { Engine } from "../engine/runtime/engine.ts";
import { requireConnection } from "../open.ts";
import type { Finding } from "../provider-api/health-check.ts";
import { type Client, clients } from "../setup/clients.ts";
import { entryFor } from "../setup/entry.ts";
import { planInstall, planUninstall } from "../setup/file-change.ts";
import { entryName, type LaunchEntry, launchEntryFor, runningScript } from "../setup/launch-entry.ts";
import { limitsInForce } from "../setup/limit-variables.ts";
import {
  CLIENT_IDS,
  type ClientScope,
  clientsNamed,
  detectClients,
  filesOf,
  fileToEdit,
  placeOf,
} from "../setup/locate.ts";
import { Receipts } from "../setup/receipts.ts";
import { type PrintedClient, snippetFor } from "../setup/snippets.ts";
import { lostWhenStripped } from "../setup/stripped.ts";
import type { Outcome } from "./install-outcome.ts";
import { type Approval, type Report, review } from "./install-review.ts";
import { paint, printable } from "./terminal.ts";

export interface InstallFlags extends Approval {
  client?: string[];
  scope: ClientScope;
  connection?: string;
  print?: boolean;
  pin?: boolean;
}

export async function install(engine: Engine, flags: InstallFlags): Promise<Outcome> {
  const { config } = engine;
  const { scope, connection, pin } = flags;
  const place = placeOf(config.env);
  const chosen = flags.client ? clientsNamed(flags.client, place) : detectClients(scope, place);
  if (chosen.length === 0) {
    throw new Problem(
      "not_found",
      `No MCP client was found. Name one with --client: ${CLIENT_IDS.join(", ")}.`,
    );
  }
  if (connection !== undefined) requireConnection(engine, connection);
  const start = launchEntryFor(config, engine.providers, { script: runningScript(), pin, connection });
  const pointer = { ...start, env: { ...start.env, ...limitsInForce(engine) } };
  const receipts = new Receipts(config.dataDir);
  // All at once, so that a client without such a file stops the command before any is written.
  const targets = chosen.map((client) => ({
    client,
    path: "document" in client ? client.where : fileToEdit(client, scope, place),
  }));

  const reports: Report[] = [];
  const notes: Finding[] = [];
  const losses = new Map<string, Finding>();
  for (const { client, path } of targets) {
    const report =
      "document" in client || flags.print
        ? printSnippet(client, path, pointer, flags)
        : await review(client, path, () => planInstall(client, path, pointer, receipts), flags);
    reports.push(report);
    if (report.result === "cancelled") break;
    const isInUse = report.result !== "declined" && report.result !== "left alone";
    if (isInUse && "needsTrust" in client && client.needsTrust) notes.push(trustNote(client));
    if (!isInUse || ("passesEnvironment" in client && client.passesEnvironment)) continue;
    for (const loss of lostWhenStripped(engine, report.entry ?? entryFor("plain", pointer)))
      losses.set(loss.message, loss);
  }
  const empty: Finding = {
    level: "note",
    message: "No connection is configured yet.",
    fix: "Run: stackhand init",
  };
  return { reports, findings: [...(config.connections.length === 0 ? [empty] : losses.values()), ...notes] };
}

/** Trust also lets a folder's own files run programs, so it is not `install`'s to give. */
function trustNote({ title }: Client): Finding {
  return {
    level: "note",
    message: `${title} starts no server in a folder that you have not trusted.`,
    fix: "Start it in the folder where you work, and accept when it asks whether to trust that folder.",
  };
}

/** It needs no valid configuration. */
export async function uninstall(given: Environment, flags: InstallFlags): Promise<Outcome> {
  const env = withoutUnset(given);
  const place = placeOf(env);
  const receipts = new Receipts(dataFolder(env));
  const only = flags.connection === undefined ? undefined : entryName(flags.connection);
  const reports: Report[] = [];
  const findings: Finding[] = [];
  // In reverse, so that the file for which a shared folder was made is the last to leave it.
  for (const client of (flags.client ? clientsNamed(flags.client, place) : clients).toReversed()) {
    if ("document" in client) {
      findings.push({
        level: "note",
        message: `${client.title}'s file is never edited.`,
        fix: `Take the entry out of ${client.where}.`,
      });
      continue;
    }
    for (const path of filesOf(client, flags.scope, place).filter((file) => existsSync(file))) {
      const report = await review(client, path, () => planUninstall(client, path, only, receipts), flags);
      if (report.result !== "up to date") reports.push(report);
      if (report.result === "cancelled") return { reports, findings };
    }
  }
  return {
    reports,
    findings,
    idle: `No ${flags.scope} file holds ${only ? `"${only}"` : "an entry for Stackhand"}.`,
  };
}

/** Only the snippet goes to standard output, so that it can be piped. */
function printSnippet(
  client: Client | PrintedClient,
  path: string,
  pointer: LaunchEntry,
  { json }: Approval,
): Report {
  const snippet = snippetFor(client, pointer);
  if (!json) {
    console.error(`${paint("bold", client.title)}  for ${printable(path)}`);
    console.log(snippet.trimEnd().split("\n").map(printable).join("\n"));
  }
  return { client: client.id, file: path, result: "printed", snippet };
}
