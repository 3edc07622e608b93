import * as z from "zod";
import { ProviderProblem } from "../../core/problem.ts";
import { valueOrProblem } from "../../core/tolerate.ts";
import type { Context } from "../../provider-api/context.ts";
import type { Finding, HealthCheck } from "../../provider-api/health-check.ts";
import { fetchJson } from "./api/client.ts";
import { PROXY_HOST, ROW } from "./api/resource-types.ts";
import { isOlder, readVersions } from "./api/version.ts";

const RELEASES: [version: string, level: Finding["level"], lacks: string][] = [
  ["2.17.2", "note", "cannot report on managed certificates"],
  ["2.20.2", "note", "has no API that lists its Caddy servers, so they are read from a web page"],
  ["2.36.1", "note", "cannot give a raw route its own listener"],
  ["2.52.6", "warning", "does not enforce a host's basic auth"],
  [
    "2.57.1",
    "warning",
    "accepts duplicate domains, shows private keys, and does not enforce scopes on every route",
  ],
  ["2.59.1", "note", "leaves a server's last route live after it is deleted"],
  ["2.64.0", "note", "has no client certificate settings"],
];

export async function healthCheck(context: Context): Promise<HealthCheck> {
  // The version route is older than the API, so list the hosts to prove that the API exists.
  await fetchJson(context, { method: "GET", path: PROXY_HOST.path }, z.array(ROW));
  const rights = "read; the token's scope is only known once a write is tried";
  const versions = await valueOrProblem(readVersions(context));
  if (versions instanceof ProviderProblem) {
    const message = `The version could not be read: ${versions.message}`;
    return {
      rights,
      findings: [{ level: "note", message, fix: "Look it up in CaddyUI; 2.13 or later is needed." }],
    };
  }
  const version = versions.current;
  const findings = RELEASES.filter(([release]) => isOlder(version, release)).map(
    ([release, level, lacks]): Finding => ({
      level,
      message: `CaddyUI ${version} ${lacks}.`,
      fix: `Upgrade to ${release} or later.`,
    }),
  );
  return { version, rights, findings };
}
