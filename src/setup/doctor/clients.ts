import { existsSync, realpathSync } from "node:fs";
import { isAbsolute } from "node:path";
import { Problem } from "../../core/problem.ts";
import type { JsonObject } from "../../core/result.ts";
import { LOCAL_AGENT } from "../../engine/runtime/caller.ts";
import type { Engine } from "../../engine/runtime/engine.ts";
import { readClientFile } from "../client-file.ts";
import { type Client, clients } from "../clients.ts";
import { parseClientFile } from "../edit.ts";
import { argvOf, connectionOf, listStackhandEntries, variablesOf } from "../entry.ts";
import { variablesForPrograms } from "../launch-entry.ts";
import { type ClientScope, filesOf, type Machine } from "../locate.ts";
import { checkStrippedEnvironment } from "../stripped-environment.ts";
import { type Check, ok, warning, withSubject } from "./check.ts";
import { checkClientFileForTokens } from "./tokens.ts";

export interface ClientCheckContext {
  machine: Machine;
  /** The path of this installation's script. */
  script: string;
  /** Undefined if the configuration does not load. */
  engine: Engine | undefined;
}

interface ClientFile {
  client: Client;
  scope: ClientScope;
  path: string;
}

const SCOPES: ClientScope[] = ["user", "project"];

export function checkClients(clientContext: ClientCheckContext): Check[] {
  const all = clients.flatMap((client) =>
    SCOPES.flatMap((scope) =>
      filesOf(client, scope, clientContext.machine).map((path) => ({ client, scope, path })),
    ),
  );
  // When run in the home folder, a project file can be the same as the user file.
  const files = all.filter(({ path }, index) => all.findIndex((other) => other.path === path) === index);
  const results = files.map((file) => checkFile(file, clientContext));
  const checks = results.flatMap((result) => result.checks);
  if (results.some(({ entries }) => entries > 0)) return checks;
  const message = "No client has an entry for Stackhand.";
  return [...checks, { level: "note", subject: "clients", message, fix: "Run: stackhand install" }];
}

function checkFile(
  file: ClientFile,
  clientContext: ClientCheckContext,
): { entries: number; checks: Check[] } {
  const { client, path } = file;
  const subject = `client ${client.id}`;
  const redactor = clientContext.engine?.redactor;
  let text = "";
  try {
    text = readClientFile(path, client.format) ?? "";
    const content = parseClientFile(client, text);
    const entries = listStackhandEntries(content.servers);
    const checks = [
      ...entries.flatMap(([name, entry]) => checkEntry(file, name, entry, clientContext)),
      ...checkClientFileForTokens({ subject, client, path, text, content, redactor }),
    ];
    return { entries: entries.length, checks };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const unread = warning(
      subject,
      `${path}: ${error.message}`,
      "Repair the file. Until then, install will not edit it.",
    );
    return {
      entries: 0,
      checks: [unread, ...checkClientFileForTokens({ subject, client, path, text, redactor })],
    };
  }
}

function checkEntry(
  { client, scope, path }: ClientFile,
  name: string,
  entry: JsonObject,
  clientContext: ClientCheckContext,
): Check[] {
  const subject = `client ${client.id}`;
  const entryLabel = `"${name}" in ${path}`;
  const argv = argvOf(entry);
  if (argv.length === 0) return [ok(subject, `${entryLabel} points at a gateway, which was not checked.`)];

  const connection = connectionOf(entry);
  const flags = [
    `--client ${client.id}`,
    scope === "project" && "--scope project",
    connection && `--connection ${connection}`,
  ]
    .filter(Boolean)
    .join(" ");
  const adviseReinstall = (message: string) =>
    warning(subject, `${entryLabel} ${message}`, `Run: stackhand install ${flags}`);
  const [command = "", second = ""] = argv;
  const programs = isAbsolute(second) ? [command, second] : [command];
  const gone = programs.find((program) => isAbsolute(program) && !existsSync(program));
  if (gone) return [adviseReinstall(`starts ${gone}, which does not exist.`)];
  if (!isAbsolute(command))
    return [adviseReinstall("relies on the PATH to find its program, and a client may not pass that on.")];
  if (!programs.some((program) => realpathSync(program) === realpathSync(clientContext.script))) {
    return [adviseReinstall(`starts ${programs.at(-1)}, which is not this installation.`)];
  }
  if (entry.enabled === false || entry.disabled === true) {
    return [
      {
        level: "note",
        subject,
        message: `${entryLabel} is turned off.`,
        fix: `Turn it on in ${client.title}.`,
      },
    ];
  }

  const { engine } = clientContext;
  const starts = ok(subject, `${entryLabel} starts this installation.`);
  if (!engine) return [starts];
  const served = engine.connectionsFor({ ...LOCAL_AGENT, only: connection });
  if (connection && served.length === 0) {
    const fix = `Add it with stackhand init, or run: stackhand uninstall ${flags}`;
    return [
      warning(subject, `${entryLabel} serves the connection "${connection}", which does not exist.`, fix),
    ];
  }
  if (client.passesEnvironment) return [starts];
  const needed = Object.entries(variablesForPrograms(served, engine.config.env));
  const lacking = needed.filter(([variable, value]) => value && !(variable in variablesOf(entry)));
  const names = lacking.map(([variable]) => variable).join(", ");
  return [
    names ? adviseReinstall(`lacks ${names}, which the keychain or a connection's program needs.`) : starts,
    ...withSubject(subject, checkStrippedEnvironment(engine, entry)),
  ];
}
