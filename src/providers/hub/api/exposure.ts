import * as z from "zod";
import { Remembered } from "../../../core/remembered.ts";
import type { JsonObject } from "../../../core/result.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { callRead } from "./call.ts";
import type { InstalledApp } from "./records.ts";

const availability = z.object({
  available: z.boolean(),
  url: z.string().nullish(),
  // Either a message or a boolean.
  error: z.unknown().optional(),
});

export function readAvailability(context: Context, appUrn: string) {
  return callRead(context, "check_app_availability", { appUrn }, availability);
}

/** Despite its name, `exposedLocal` means the public tunnel in a form that names no mode. */
export function modeOf({ exposureMode, exposedLocal }: JsonObject): string {
  return String(exposureMode || (exposedLocal === true ? "cloudflare" : "local"));
}

export function isPublic(settings: JsonObject): boolean {
  return settings.exposed === true || modeOf(settings) === "cloudflare";
}

/**
 * The Hub routes by the stored form. The app's columns can differ from it, and are only used if the form is withheld.
 */
export function settingsOf({ app }: InstalledApp): JsonObject {
  return Object.keys(app.config).length > 0 ? { exposed: app.exposed, ...app.config } : app;
}

/** A public host name is `<subdomain><suffix>.<root>`, and the suffix names the Hub and its organisation. */
export interface TunnelNaming {
  suffix?: string;
  /** The root domain of the apps that have no `publicDomain`. */
  root?: string;
}

const namings = new Remembered<TunnelNaming>(10 * 60_000);
/** The Hub only reports the URL of a running app, but users often look an app up by domain when it is down. */
const lastKnown = new WeakMap<object, TunnelNaming>();

function isTunnelled(record: InstalledApp): boolean {
  return modeOf(settingsOf(record)) === "cloudflare";
}

function subdomainOf({ app }: InstalledApp): string {
  const given = app.localSubdomain?.trim() || `${app.appName}-${app.appStoreSlug}`;
  return (given.toLowerCase().match(/[a-z\d]+/g) ?? []).join("-");
}

/** No tool reports the suffix and root, so they are derived from the URL of one running app. */
export async function readNaming(context: Context, records: InstalledApp[]): Promise<TunnelNaming> {
  const { connection } = context;
  const running = records.filter(
    (record) => isTunnelled(record) && record.app.status === "running" && !record.app.customDomain,
  );
  const sample = running.find(({ app }) => !app.publicDomain) ?? running[0];
  if (sample) {
    const naming = await valueOrProblem(
      namings.get(connection, () => namingIn(context, sample), sample.info.urn),
    );
    if ("suffix" in naming) lastKnown.set(connection, { ...lastKnown.get(connection), ...naming });
  }
  return lastKnown.get(connection) ?? {};
}

async function namingIn(context: Context, sample: InstalledApp): Promise<TunnelNaming> {
  const { url } = await readAvailability(context, sample.info.urn);
  const [label = "", ...root] = url && URL.canParse(url) ? new URL(url).hostname.split(".") : [];
  const subdomain = subdomainOf(sample);
  // Without a tunnel the Hub gives its address on the local network.
  if (!label.startsWith(`${subdomain}-`)) return {};
  return { suffix: label.slice(subdomain.length), ...(!sample.app.publicDomain && { root: root.join(".") }) };
}

export function domainsOf(record: InstalledApp, naming: TunnelNaming): string[] {
  const { app } = record;
  const root = app.publicDomain?.trim() || naming.root;
  const tunnelled =
    isTunnelled(record) && naming.suffix && root && `${subdomainOf(record)}${naming.suffix}.${root}`;
  const names = [app.customDomain, app.exposed && app.domain, tunnelled];
  return [...new Set(names.flatMap((name) => (name ? name.toLowerCase() : [])))];
}
