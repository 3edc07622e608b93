import * as z from "zod";
import { didYouMean } from "../../../core/nearest.ts";
import { Problem } from "../../../core/problem.ts";
import { parseRef } from "../../../core/ref.ts";
import { toTable } from "../../../core/result.ts";
import { callTo, readCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { callRead } from "./call.ts";
import { learnFormSecrets, publicNames } from "./form-secrets.ts";
import { type AppRecord, appRecord, type InstalledApp, isInstalled, KIND } from "./records.ts";

export { KIND };
export const CUSTOM_STORE = "_user";

const URN = /^[^\s./\\:-][^\s/\\:]*:[^\s./\\-][^\s/\\]*$/;
const SETTLED = ["running", "stopped", "missing", "install_failed"];
const MAX_PER_PAGE = 100;

export const installedApp = z.string().meta({ kind: KIND });
export const anyApp = z
  .string()
  .min(1)
  .describe("<name>:<store>, or the exact name of an app, installed or not");

export const searchPage = z.object({
  data: z.array(z.looseObject({ id: z.string(), urn: z.string(), name: z.string() })),
  total: z.number(),
  nextCursor: z.string().nullish(),
});

export function isSettled(status: string | null): boolean {
  return status === null || SETTLED.includes(status);
}

export async function listApps(context: Context): Promise<InstalledApp[]> {
  const apps = (await callRead(context, "list_installed_apps", {}, z.array(appRecord))).filter(isInstalled);
  const names = publicNames(context, apps);
  for (const record of apps) learnFormSecrets(context, record, record.app.config, names);
  return apps;
}

/** Reads an app that is either installed or only listed in a store. */
export async function readListed(context: Context, appUrn: string): Promise<AppRecord> {
  if (!URN.test(appUrn))
    throw new Problem("not_found", `"${appUrn}" is not an app's URN. The form is <name>:<store>.`);
  const record = await callRead(context, "get_app", { appUrn }, appRecord);
  learnFormSecrets(context, record);
  return record;
}

export async function readApp(context: Context, appUrn: string): Promise<InstalledApp> {
  const record = await readListed(context, appUrn);
  if (isInstalled(record)) return record;
  throw new Problem("not_found", `${appUrn} is in a store, but not installed. hub.install_app installs it.`);
}

/** A second job would hide the outcome of the first, and make the expected status unknown. */
export function requireIdle(context: Context, { app, info }: InstalledApp): void {
  if (isSettled(app.status)) return;
  const args = { appUrn: context.ref(KIND, info.urn) };
  throw new Problem(
    "conflict",
    `${app.appName} is ${app.status}. Wait for that to end, or end it with hub.cancel_operation.`,
    { next: [readCall(callTo("hub.get_operation_status", args))] },
  );
}

export async function readIdleApp(context: Context, appUrn: string): Promise<InstalledApp> {
  const record = await readApp(context, appUrn);
  requireIdle(context, record);
  return record;
}

/** Resolves an `anyApp` argument. An installed app is preferred to store apps with the same name. */
export async function findListed(context: Context, text: string): Promise<AppRecord> {
  const given = parseRef(text)?.id ?? text;
  if (given.includes(":")) return readListed(context, given);

  const isNamed = (...names: string[]) => names.some((name) => name.toLowerCase() === given.toLowerCase());
  const installed = (await listApps(context)).filter(({ app, info }) => isNamed(app.appName, info.name));
  const { data } = await callRead(
    context,
    "search_apps",
    { search: given, pageSize: MAX_PER_PAGE },
    searchPage,
  );
  const listed = data.filter(({ id, name }) => isNamed(id, name));
  const matches = installed.length > 0 ? installed.map(({ info }) => info) : listed;
  const [match, other] = matches;
  if (other) {
    throw new Problem("ambiguous", `${matches.length} apps are called "${given}". Pass the URN of one.`, {
      data: toTable(matches, ["urn", "name"]),
    });
  }
  if (match) return readListed(context, match.urn);
  const hint = didYouMean(
    given,
    data.map(({ id }) => id),
  );
  throw new Problem("not_found", `No app, installed or in a store, is called "${given}".${hint}`, {
    next: [readCall(callTo("hub.search_apps", { search: given }))],
  });
}
