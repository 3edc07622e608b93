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
import { InstallRecords } from "../setup/install-records.ts";
import { entryName, type LaunchEntry, launchEntryFor, runningScript } from "../setup/launch-entry.ts";
import { activeLimitVariables } from "../setup/limit-variables.ts";
import {
  CLIENT_IDS,
  type ClientScope,
  detectClients,
  filesOf,
  fileToEdit,
  resolveClients,
  thisMachine,
} from "../setup/locate.ts";
import { type PrintedClient, snippetFor } from "../setup/snippets.ts";
import { checkStrippedEnvironment } from "../setup/stripped-environment.ts";
import type { InstallOutcome } from "./install-outcome.ts";
import { type FileReport, reviewFileChange, type WriteFlags } from "./install-review.ts";
import { paint, printable } from "./terminal.ts";

export interface InstallFlags extends WriteFlags {
  client?: string[];
  scope: ClientScope;
  connection?: string;
  print?: boolean;
  pin?: boolean;
}

export async function install(engine: Engine, flags: InstallFlags): Promise<InstallOutcome> {
  const { config } = engine;
  const { scope, connection, pin } = flags;
  const machine = thisMachine(config.env);
  const chosen = flags.client ? resolveClients(flags.client, machine) : detectClients(scope, machine);
  if (chosen.length === 0) {
    throw new Problem(
      "not_found",
      `No MCP client was found. Name one with --client: ${CLIENT_IDS.join(", ")}.`,
    );
  }
  if (connection !== undefined) requireConnection(engine, connection);
  const start = launchEntryFor(config, engine.providers, { script: runningScript(), pin, connection });
  const launch = { ...start, env: { ...start.env, ...activeLimitVariables(engine) } };
  const records = new InstallRecords(config.dataDir);
  // Resolve every path first, so that a client without a file in this scope fails before anything is written.
  const targets = chosen.map((client) => ({
    client,
    path: "document" in client ? client.where : fileToEdit(client, scope, machine),
  }));

  const reports: FileReport[] = [];
  const notes: Finding[] = [];
  const warnings = new Map<string, Finding>();
  for (const { client, path } of targets) {
    const report =
      "document" in client || flags.print
        ? printSnippet(client, path, launch, flags)
        : await reviewFileChange(client, path, () => planInstall(client, path, launch, records), flags);
    reports.push(report);
    if (report.result === "cancelled") break;
    const isInUse = report.result !== "declined" && report.result !== "left alone";
    if (isInUse && "needsTrust" in client && client.needsTrust) notes.push(trustNote(client));
    if (!isInUse || ("passesEnvironment" in client && client.passesEnvironment)) continue;
    for (const warning of checkStrippedEnvironment(engine, report.entry ?? entryFor("plain", launch)))
      warnings.set(warning.message, warning);
  }
  const empty: Finding = {
    level: "note",
    message: "No connection is configured yet.",
    fix: "Run: stackhand init",
  };
  return {
    reports,
    findings: [...(config.connections.length === 0 ? [empty] : warnings.values()), ...notes],
  };
}

/** Trusting a folder also lets its own files run programs, so `install` leaves that decision to the user. */
function trustNote({ title }: Client): Finding {
  return {
    level: "note",
    message: `${title} starts servers only in folders that you have trusted.`,
    fix: "Start it in the folder where you work, and accept when it asks whether to trust that folder.",
  };
}

/** Works without a valid configuration. */
export async function uninstall(given: Environment, flags: InstallFlags): Promise<InstallOutcome> {
  const env = withoutUnset(given);
  const machine = thisMachine(env);
  const records = new InstallRecords(dataFolder(env));
  const only = flags.connection === undefined ? undefined : entryName(flags.connection);
  const reports: FileReport[] = [];
  const findings: Finding[] = [];
  // In reverse order of `install`, so that the file for which a shared folder was created is removed last.
  for (const client of (flags.client ? resolveClients(flags.client, machine) : clients).toReversed()) {
    if ("document" in client) {
      findings.push({
        level: "note",
        message: `Stackhand never edits ${client.title}'s file.`,
        fix: `Remove the entry by hand from ${client.where}.`,
      });
      continue;
    }
    for (const path of filesOf(client, flags.scope, machine).filter((file) => existsSync(file))) {
      const report = await reviewFileChange(
        client,
        path,
        () => planUninstall(client, path, only, records),
        flags,
      );
      if (report.result !== "up to date") reports.push(report);
      if (report.result === "cancelled") return { reports, findings };
    }
  }
  return {
    reports,
    findings,
    emptyMessage: `No ${flags.scope} file holds ${only ? `"${only}"` : "an entry for Stackhand"}.`,
  };
}

/** Only the snippet goes to standard output, so that it can be piped. */
function printSnippet(
  client: Client | PrintedClient,
  path: string,
  launch: LaunchEntry,
  { json }: WriteFlags,
): FileReport {
  const snippet = snippetFor(client, launch);
  if (!json) {
    console.error(`${paint("bold", client.title)}  for ${printable(path)}`);
    console.log(snippet.trimEnd().split("\n").map(printable).join("\n"));
  }
  return { client: client.id, file: path, result: "printed", snippet };
}
