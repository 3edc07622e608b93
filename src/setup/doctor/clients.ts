import { existsSync, realpathSync } from "node:fs";
import { isAbsolute } from "node:path";
import { Problem } from "../../core/problem.ts";
import type { JsonObject } from "../../core/result.ts";
import { LOCAL_AGENT } from "../../engine/runtime/caller.ts";
import type { Engine } from "../../engine/runtime/engine.ts";
import { readClientFile } from "../client-file.ts";
import { type Client, clients } from "../clients.ts";
import { contentOf } from "../edit.ts";
import { argvOf, connectionOf, ownEntries, variablesOf } from "../entry.ts";
import { forPrograms } from "../launch-entry.ts";
import { type ClientScope, filesOf, type Place } from "../locate.ts";
import { lostWhenStripped } from "../stripped.ts";
import { about, type Check, ok, warning } from "./check.ts";
import { tokensInClientFile } from "./tokens.ts";

export interface ClientSurvey {
  place: Place;
  /** This installation's. */
  script: string;
  /** Absent when the configuration does not load. */
  engine: Engine | undefined;
}

interface Located {
  client: Client;
  scope: ClientScope;
  path: string;
}

const SCOPES: ClientScope[] = ["user", "project"];

export function checkClients(survey: ClientSurvey): Check[] {
  const all = clients.flatMap((client) =>
    SCOPES.flatMap((scope) => filesOf(client, scope, survey.place).map((path) => ({ client, scope, path }))),
  );
  // In the home folder, a project's file can be the user's.
  const files = all.filter(({ path }, index) => all.findIndex((other) => other.path === path) === index);
  const results = files.map((file) => checkFile(file, survey));
  const checks = results.flatMap((result) => result.checks);
  if (results.some(({ entries }) => entries > 0)) return checks;
  const message = "No client has an entry for Stackhand.";
  return [...checks, { level: "note", subject: "clients", message, fix: "Run: stackhand install" }];
}

function checkFile(file: Located, survey: ClientSurvey): { entries: number; checks: Check[] } {
  const { client, path } = file;
  const subject = `client ${client.id}`;
  const redactor = survey.engine?.redactor;
  let text = "";
  try {
    text = readClientFile(path, client.format) ?? "";
    const content = contentOf(client, text);
    const entries = ownEntries(content.servers);
    const checks = [
      ...entries.flatMap(([name, entry]) => checkEntry(file, name, entry, survey)),
      ...tokensInClientFile({ subject, client, path, text, content, redactor }),
    ];
    return { entries: entries.length, checks };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const unread = warning(
      subject,
      `${path}: ${error.message}`,
      "Repair the file. Until then, install leaves it alone.",
    );
    return { entries: 0, checks: [unread, ...tokensInClientFile({ subject, client, path, text, redactor })] };
  }
}

function checkEntry(
  { client, scope, path }: Located,
  name: string,
  entry: JsonObject,
  survey: ClientSurvey,
): Check[] {
  const subject = `client ${client.id}`;
  const it = `"${name}" in ${path}`;
  const argv = argvOf(entry);
  if (argv.length === 0) return [ok(subject, `${it} points at a gateway, which is not tried.`)];

  const connection = connectionOf(entry);
  const flags = [
    `--client ${client.id}`,
    scope === "project" && "--scope project",
    connection && `--connection ${connection}`,
  ]
    .filter(Boolean)
    .join(" ");
  const again = (message: string) => warning(subject, `${it} ${message}`, `Run: stackhand install ${flags}`);
  const [command = "", second = ""] = argv;
  const programs = isAbsolute(second) ? [command, second] : [command];
  const gone = programs.find((program) => isAbsolute(program) && !existsSync(program));
  if (gone) return [again(`starts ${gone}, which does not exist.`)];
  if (!isAbsolute(command)) return [again("finds its program by the PATH, which a client may not have.")];
  if (!programs.some((program) => realpathSync(program) === realpathSync(survey.script))) {
    return [again(`starts ${programs.at(-1)}, which is not this installation.`)];
  }
  if (entry.enabled === false || entry.disabled === true) {
    return [
      { level: "note", subject, message: `${it} is turned off.`, fix: `Turn it on in ${client.title}.` },
    ];
  }

  const { engine } = survey;
  const starts = ok(subject, `${it} starts this installation.`);
  if (!engine) return [starts];
  const served = engine.connectionsFor({ ...LOCAL_AGENT, only: connection });
  if (connection && served.length === 0) {
    const fix = `Add it with stackhand init, or run: stackhand uninstall ${flags}`;
    return [warning(subject, `${it} serves the connection "${connection}", which does not exist.`, fix)];
  }
  if (client.passesEnvironment) return [starts];
  const needed = Object.entries(forPrograms(served, engine.config.env));
  const lacking = needed.filter(([variable, value]) => value && !(variable in variablesOf(entry)));
  const names = lacking.map(([variable]) => variable).join(", ");
  return [
    names ? again(`lacks ${names}, which the keychain or a connection's program needs.`) : starts,
    ...about(subject, lostWhenStripped(engine, entry)),
  ];
}
