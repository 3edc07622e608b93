import { quoteName } from "../../config/literals.ts";
import { isJsonObject } from "../../core/result.ts";
import type { Redactor } from "../../redact/redactor.ts";
import type { Client } from "../clients.ts";
import type { Content } from "../edit.ts";
import { credentialsIn, hasCredentialShape, isCommentWithCredential } from "../literal-secrets.ts";
import { type Check, isOpenToOthers } from "./check.ts";

interface Searched {
  subject: string;
  client: Client;
  path: string;
  text: string;
  /** Absent for a file that does not parse. */
  content?: Content;
  /** Knows the tokens of the connections that were tried. */
  redactor: Redactor | undefined;
}

const REPLACE = "Replace the token upstream if the file was ever shared or committed.";

/** Names where each is, and never what it is. A client's own login, outside its servers, is its own affair. */
export function tokensInClientFile({ subject, client, path, text, content, redactor }: Searched): Check[] {
  const byName = content
    ? credentialsIn({ [client.key]: content.servers, projects: projectServers(content) })
    : [];
  const isSuspect = (line: string) => redactor?.recognises(line) || (!content && hasCredentialShape(line));
  // What has been found by its name is not counted again by its line.
  const isReported = (line: string) =>
    isCommentWithCredential(line) || (byName.length === 0 && isSuspect(line));
  const places = [...byName.map(describePath), ...linesWhere(text, isReported)];
  const other = client.reference ? ` For another server's, name a variable with ${client.reference}.` : "";
  const fix = `Take it out. Keep Stackhand's tokens with stackhand init, and other servers' with stackhand bridge add.${other} ${REPLACE}`;
  return places.map((place) => atRest(subject, path, place, fix));
}

export function tokensInConfig(path: string, settings: unknown): Check[] {
  const fix = `Move it to a file, and name that with "tokenFile"; or remove the connection and run stackhand init. ${REPLACE}`;
  return credentialsIn(settings).map((at) => atRest("config", path, describePath(at), fix));
}

function atRest(subject: string, path: string, place: string, fix: string): Check {
  const open = isOpenToOthers(path, 0o044) ? " Other users can read the file." : "";
  return { level: "critical", subject, message: `${path} holds a credential at ${place}.${open}`, fix };
}

/** Claude Code keeps servers for single projects in the user's file. */
function projectServers({ rest: { projects } }: Content) {
  const entries = Object.entries(isJsonObject(projects) ? projects : {});
  return Object.fromEntries(
    entries.map(([folder, project]) => [folder, { mcpServers: isJsonObject(project) && project.mcpServers }]),
  );
}

function describePath(path: string[]): string {
  return path.map((key) => quoteName(key).replaceAll('"', "")).join(".");
}

function linesWhere(text: string, test: (line: string) => boolean): string[] {
  return text.split("\n").flatMap((line, index) => (test(line) ? `line ${index + 1}` : []));
}
