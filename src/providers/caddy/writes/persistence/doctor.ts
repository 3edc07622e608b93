import { realpath } from "node:fs/promises";
import { posix } from "node:path";
import type { FileLocation } from "../../../../config/types.ts";
import { Problem, ProviderProblem } from "../../../../core/problem.ts";
import type { ContainerHost } from "../../../../provider-api/container-host.ts";
import type { Context } from "../../../../provider-api/context.ts";
import type { Finding, HealthCheck } from "../../../../provider-api/health-check.ts";
import { localFiles } from "../../../../transport/files/local.ts";
import { adaptCaddyfile, describesConfig } from "../../caddyfile/proof/adapt.ts";
import { findMismatch } from "../../caddyfile/proof/edit-caddyfile.ts";
import { findCaddyfile, isOnThisMachine, type OpenCaddyfile, openCandidates, USUAL_PATHS } from "./locate.ts";
import { whyNotLasting } from "./not-lasting.ts";

/** Finds out whether changes to this Caddy will last, and looks for its Caddyfile if the connection names none. */
export async function checkPersistence(context: Context, running: unknown): Promise<HealthCheck> {
  const { connection } = context;
  if (connection.persist) {
    const message = whyNotLasting(connection, running);
    const fix = "Remove persist_config off, or admin.config.persist, from Caddy's config.";
    return { findings: message ? [{ level: "warning", message, fix }] : [] };
  }
  if (connection.caddyfile) return { findings: await checkConfigured(context, running) };

  const usual = await findCaddyfile(context, running);
  if (usual && (await describes(context, usual, running))) {
    const rights = `saves changes of sites in ${usual.location.path}, which gives the config that Caddy runs`;
    const findings = await checkWritable(context, usual);
    return findings.length > 0 ? { findings } : { rights };
  }
  return suggestSetting(context, running);
}

async function checkConfigured(context: Context, running: unknown): Promise<Finding[]> {
  const fix = "Until then, changes of sites are refused.";
  try {
    const open = await findCaddyfile(context, running);
    if (!open) return [];
    const mismatch = findMismatch(await adaptCaddyfile(context, open.caddyfile), running);
    if (mismatch) throw mismatch;
    return await checkWritable(context, open);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return [{ level: "warning", message: error.message, fix }];
  }
}

async function checkWritable(context: Context, { host, location }: OpenCaddyfile): Promise<Finding[]> {
  const fix = context.callerMayWrite ? await host.whyReadOnly(location.path) : undefined;
  return fix ? [{ level: "warning", message: `Changes cannot be saved in ${location.path}.`, fix }] : [];
}

async function describes(context: Context, { caddyfile }: OpenCaddyfile, running: unknown): Promise<boolean> {
  try {
    return describesConfig(await adaptCaddyfile(context, caddyfile), running);
  } catch (error) {
    if (error instanceof ProviderProblem || !(error instanceof Problem)) throw error;
    return false;
  }
}

async function suggestSetting(context: Context, running: unknown): Promise<HealthCheck> {
  const level = context.callerMayWrite ? "warning" : "note";
  const notLasting = "Changes will not last: `caddy reload` or a restart takes them away, so each is a plan.";
  for (const open of await openCandidates(context, await listCandidates(context), running)) {
    if (!(await describes(context, open, running))) continue;
    const { location, host } = open;
    const caddyfile = location.connection === undefined ? location.path : location;
    const message = `${notLasting} Caddy runs the config of ${location.path} ${host.place}.`;
    const isVariable = context.connection.origin === "environment" && typeof caddyfile === "string";
    const fix = isVariable
      ? `Set STACKHAND_CADDYFILE to ${caddyfile}.`
      : `Add "caddyfile": ${JSON.stringify(caddyfile)} to the connection in the config file.`;
    return { findings: [{ level, message, fix }], settings: { caddyfile } };
  }
  const message = `${notLasting} No Caddyfile was found that gives the config that Caddy runs.`;
  const fix = 'Set "caddyfile" on the connection, or "persist": "resume" if Caddy is started with --resume.';
  return { findings: [{ level, message, fix }] };
}

/** The files that Caddy's containers and local processes were started with, and the usual ones of each Docker host. */
async function listCandidates(context: Context): Promise<FileLocation[]> {
  const searches = await Promise.allSettled([
    ...(await context.containerHosts()).map(listOnContainerHost),
    isOnThisMachine(context.connection) ? listOfLocalProcesses() : [],
  ]);
  return searches.flatMap((search) => (search.status === "fulfilled" ? search.value : []));
}

async function listOnContainerHost(host: ContainerHost): Promise<FileLocation[]> {
  const likely = (await host.list()).filter(
    ({ name, image, state, mounts }) =>
      state === "running" && /caddy/i.test([name, image, ...mounts.map(({ target }) => target)].join()),
  );
  const inContainers = await Promise.all(
    likely.map(async ({ name }) => {
      const path = configArgument((await host.inspect(name))?.command ?? []);
      return { container: name, path: path && posix.isAbsolute(path) ? path : "/etc/caddy/Caddyfile" };
    }),
  );
  return [...inContainers, ...USUAL_PATHS.slice(0, 1).map((path) => ({ path }))].map((location) => ({
    connection: host.name,
    ...location,
  }));
}

async function listOfLocalProcesses(): Promise<FileLocation[]> {
  const ids = (await localFiles.list("/proc")).filter((name) => /^\d+\/$/.test(name));
  const searches = await Promise.allSettled(
    ids.map(async (id) => {
      const command = String(await localFiles.read(`/proc/${id}cmdline`)).split("\0");
      if (!posix.basename(command[0] ?? "").startsWith("caddy")) return [];
      const path = configArgument(command) ?? "Caddyfile";
      return [{ path: posix.isAbsolute(path) ? path : posix.join(await realpath(`/proc/${id}cwd`), path) }];
    }),
  );
  return searches.flatMap((search) => (search.status === "fulfilled" ? search.value : []));
}

function configArgument(command: string[]): string | undefined {
  const words = command.flatMap((word) => word.split(/(?<=^--?config)=/));
  const at = words.findIndex((word) => /^(--?config|-c)$/.test(word));
  return at < 0 ? undefined : words[at + 1];
}
