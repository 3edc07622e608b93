import type { Connection, FileLocation } from "../../../../config/types.ts";
import { Problem } from "../../../../core/problem.ts";
import type { Context } from "../../../../provider-api/context.ts";
import { isLocal } from "../../../../provider-kit/addresses.ts";
import { ANY_HOST } from "../../../../provider-kit/caddy/routes.ts";
import { localFiles } from "../../../../transport/files/local.ts";
import type { HostFiles } from "../../../../transport/files/types.ts";
import { loadCaddyfile } from "../../caddyfile/syntax/caddyfile.ts";
import type { Caddyfile } from "../../caddyfile/syntax/types.ts";
import { sitesOf } from "../../config/sites.ts";

/** Where the Linux packages, FreeBSD and Homebrew keep the Caddyfile. */
export const USUAL_PATHS = [
  "/etc/caddy/Caddyfile",
  "/usr/local/etc/caddy/Caddyfile",
  "/opt/homebrew/etc/Caddyfile",
  "/usr/local/etc/Caddyfile",
];

/** A Caddyfile as it is now, and the means to write it. */
export interface OpenCaddyfile {
  location: FileLocation;
  host: HostFiles;
  caddyfile: Caddyfile;
}

export function isOnThisMachine({ socketPath, url }: Connection): boolean {
  return socketPath !== undefined || isLocal(new URL(url).hostname);
}

export async function filesAt(context: Context, { connection, container }: FileLocation): Promise<HostFiles> {
  if (connection === undefined) return localFiles;
  const host = (await context.containerHosts()).find(({ name }) => name === connection);
  if (host) return host.files(container);
  throw new Problem(
    "capability",
    `The Caddyfile of "${context.connection.name}" is on a Docker connection that this caller may not use. A person can add it to the key with stackhand keys set.`,
  );
}

export async function openCaddyfile(context: Context, location: FileLocation): Promise<OpenCaddyfile> {
  const host = await filesAt(context, location);
  const read = async (path: string) => {
    const bytes = await host.read(path);
    if (bytes || path !== location.path) return bytes;
    throw new Problem(
      "not_found",
      `There is no file ${path} ${host.place}. Correct "caddyfile" on "${context.connection.name}": stackhand doctor looks for the file.`,
    );
  };
  const caddyfile = await loadCaddyfile({ read, list: (folder) => host.list(folder) }, location.path);
  return { location, host, caddyfile };
}

/**
 * Opens the candidates that name a site or a port of the running config. Only those may be sent to Caddy to be adapted, because
 * any other is some other Caddy's file, with its secrets.
 */
export async function openCandidates(
  context: Context,
  locations: FileLocation[],
  running: unknown,
): Promise<OpenCaddyfile[]> {
  const names = sitesOf(running).flatMap(({ name, server }) => (name === ANY_HOST ? server.listen : [name]));
  const opened = await Promise.allSettled(locations.map((location) => openCaddyfile(context, location)));
  return opened
    .flatMap((result) => (result.status === "fulfilled" ? [result.value] : []))
    .filter(({ caddyfile }) => {
      const texts = [...caddyfile.files.values()].map(({ text }) => text.toLowerCase());
      if (names.length === 0) return caddyfile.statements.every(({ tokens }) => tokens.length === 0);
      return names.some((name) => texts.some((text) => text.includes(name)));
    });
}

/** The configured Caddyfile, or else the usual one of a local Caddy. Only adapting it shows that it is the right one. */
export async function findCaddyfile(context: Context, running: unknown): Promise<OpenCaddyfile | undefined> {
  const { connection } = context;
  if (connection.caddyfile) return openCaddyfile(context, connection.caddyfile);
  if (connection.persist || !isOnThisMachine(connection)) return undefined;
  const usual = USUAL_PATHS.map((path) => ({ path }));
  return (await openCandidates(context, usual, running))[0];
}
