import { quoteName } from "../../config/pasted-tokens.ts";
import { isJsonObject } from "../../core/result.ts";
import type { Redactor } from "../../redact/redactor.ts";
import type { Client } from "../clients.ts";
import type { ClientFileContent } from "../edit.ts";
import { findCredentials, hasCredentialShape, isCommentWithCredential } from "../literal-secrets.ts";
import { type Check, isOpenToOthers } from "./check.ts";

interface ScannedFile {
  subject: string;
  client: Client;
  path: string;
  text: string;
  /** Undefined if the file does not parse. */
  content?: ClientFileContent;
  /** The redactor, which knows the tokens of the connections that were checked. */
  redactor: Redactor | undefined;
}

const ROTATE_ADVICE = "Rotate the token if the file was ever shared or committed.";

/** Reports where each token is, never its value. The client's own login, outside its server list, is ignored. */
export function checkClientFileForTokens({
  subject,
  client,
  path,
  text,
  content,
  redactor,
}: ScannedFile): Check[] {
  const byName = content
    ? findCredentials({ [client.key]: content.servers, projects: projectServers(content) })
    : [];
  const isSuspect = (line: string) => redactor?.recognises(line) || (!content && hasCredentialShape(line));
  // Lines are searched only if nothing was found by name, so that no token is reported twice.
  const isReported = (line: string) =>
    isCommentWithCredential(line) || (byName.length === 0 && isSuspect(line));
  const places = [...byName.map(describePath), ...linesWhere(text, isReported)];
  const other = client.reference ? ` Or refer to a variable with ${client.reference}.` : "";
  const fix = `Remove the credential. Store Stackhand's tokens with stackhand init, and other servers' with stackhand bridge add.${other} ${ROTATE_ADVICE}`;
  return places.map((place) => exposedCredential(subject, path, place, fix));
}

export function checkConfigForTokens(path: string, settings: unknown): Check[] {
  const fix = `Move it to a file, and name that with "tokenFile"; or remove the connection and run stackhand init. ${ROTATE_ADVICE}`;
  return findCredentials(settings).map((at) => exposedCredential("config", path, describePath(at), fix));
}

function exposedCredential(subject: string, path: string, place: string, fix: string): Check {
  const open = isOpenToOthers(path, 0o044) ? " Other users can read the file." : "";
  return { level: "critical", subject, message: `${path} holds a credential at ${place}.${open}`, fix };
}

/** Claude Code keeps servers for single projects in the user's file. */
function projectServers({ rest: { projects } }: ClientFileContent) {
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
