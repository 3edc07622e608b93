import type { Context } from "../../provider-api/context.ts";
import type { Finding, HealthCheck } from "../../provider-api/health-check.ts";
import { listServers } from "./api/servers.ts";
import { ifReadable } from "./api/tolerate.ts";
import { isAtLeast, readVersion } from "./api/version.ts";

const UNTESTED_ABILITIES = "write and deploy show only in use";

const RELEASES: [version: string, level: Finding["level"], lacks: string][] = [
  [
    "4.2.0",
    "warning",
    "shows secrets to any token that may read, and has no API for tags, destinations, moving, or the logs of databases and services",
  ],
  [
    "4.3.0",
    "note",
    "has no API for rollbacks, clones, running tasks, volume backups, shared variables, S3 storages, notifications or a server's proxy",
  ],
  ["4.3.7", "note", "can answer with an error after it has cancelled a deployment"],
  ["4.3.10", "note", "has no API for the instance's email settings"],
];

const CANNOT_READ: Finding = {
  level: "warning",
  message:
    "The token may not read, so nothing can be found, no change can be checked, and the version is unknown.",
  fix: "Create a token that also has read and read:sensitive.",
};

/** Patch releases come every few days, so only a new minor release is worth a note. */
const NEWEST_KNOWN = "4.5";
const FIRST_UNKNOWN = "4.6.0";

/** The data that a token without read:sensitive cannot read, and from which release. */
const HIDDEN: [version: string, what: string][] = [
  ["4.0", "build logs"],
  ["4.4.0", "container logs"],
  ["4.4.0", "the output of tasks and commands"],
  ["4.5.2", "the commands and configuration of applications, databases and tasks"],
];

function newerThanKnown(version: string): Finding {
  return {
    level: "note",
    message: `Coolify ${version} is newer than any release that Stackhand knows (up to ${NEWEST_KNOWN}), and may behave differently.`,
    fix: "Check for a newer release of Stackhand.",
  };
}

function withoutSensitive(version: string): Finding {
  const hidden = HIDDEN.flatMap(([release, what]) => (isAtLeast(version, release) ? what : []));
  return {
    level: "note",
    message: `Without read:sensitive, variable changes cannot be confirmed or undone, and these cannot be read: ${hidden.join("; ")}.`,
    fix: "Create a token that also has read:sensitive, as an admin or owner.",
  };
}

export async function healthCheck(context: Context): Promise<HealthCheck> {
  const version = await ifReadable(readVersion(context));
  if (!version) return { rights: `no read; ${UNTESTED_ABILITIES}`, findings: [CANNOT_READ] };

  const findings = RELEASES.filter(([release]) => !isAtLeast(version, release)).map(
    ([release, level, lacks]): Finding => ({
      level,
      message: `Coolify ${version} ${lacks}.`,
      fix: `Upgrade to ${release} or later.`,
    }),
  );
  if (isAtLeast(version, FIRST_UNKNOWN)) findings.push(newerThanKnown(version));
  // No route lists a token's abilities. But a hidden secret is missing from a record, while an unset one is null.
  const [server] = await listServers(context);
  if (!server) return { version, rights: `read; read:sensitive, ${UNTESTED_ABILITIES}`, findings };
  if ("sentinel_token" in server.settings)
    return { version, rights: `read, read:sensitive; ${UNTESTED_ABILITIES}`, findings };
  return {
    version,
    rights: `read, no read:sensitive; ${UNTESTED_ABILITIES}`,
    findings: [...findings, withoutSensitive(version)],
  };
}
