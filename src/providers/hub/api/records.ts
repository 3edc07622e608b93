import * as z from "zod";

export const KIND = "hub_app";

const text = z.string().nullish();
const flag = z.boolean().nullish();

const formField = z.looseObject({
  type: z.string(),
  env_variable: z.string(),
  label: text,
  required: flag,
  default: z.unknown().optional(),
});

const declaredVariable = z.looseObject({ key: z.string(), label: text, required: flag, secret: flag });

const row = z.looseObject({
  appName: z.string(),
  appStoreSlug: z.string(),
  status: z.string(),
  config: z
    .record(z.string(), z.unknown())
    .nullish()
    .transform((config) => config ?? {}),
  version: z.number().nullish(),
  ignoredVersion: z.number().nullish(),
  port: z.number().nullish(),
  openPort: flag,
  exposed: flag,
  exposedLocal: flag,
  exposureMode: text,
  localSubdomain: text,
  domain: text,
  publicDomain: text,
  customDomain: text,
  enableAuth: flag,
  pendingRestart: flag,
  userConfigEnabled: flag,
  maxBackups: z.number().nullish(),
  updatedAt: z.unknown().optional(),
});

export const appRecord = z.looseObject({
  app: row.nullish(),
  info: z.looseObject({
    urn: z.string(),
    name: z.string(),
    version: text,
    description: text,
    no_gui: flag,
    form_fields: z.array(formField).default([]),
    mcp: z.looseObject({ env: z.array(declaredVariable).default([]) }).nullish(),
  }),
  metadata: z.looseObject({ latestVersion: z.number().nullish(), latestDockerVersion: text }).default({}),
  failure: z.looseObject({ message: z.string() }).nullish(),
});

export const releases = z.object({
  updateAvailable: z.boolean(),
  currentVersion: z.string(),
  latestVersion: z.string(),
});

export type AppRecord = z.output<typeof appRecord>;
export type AppInfo = AppRecord["info"];
export type InstalledApp = AppRecord & { app: z.output<typeof row> };

export function isInstalled(record: AppRecord): record is InstalledApp {
  return Boolean(record.app);
}

/** For a custom or delisted app, the Hub's look-up in the stores fails and it reports the release 0.0.0. */
export function isInAStore({ metadata }: AppRecord): boolean {
  return metadata.latestDockerVersion !== "0.0.0";
}

/** The store's release, if it differs from the installed one. Most apps never raise their integer version. */
export function newerRelease(record: InstalledApp): string | undefined {
  if (!isInAStore(record)) return undefined;
  const { app, info, metadata } = record;
  const { latestVersion, latestDockerVersion } = metadata;
  if (latestDockerVersion && latestDockerVersion !== info.version) return latestDockerVersion;
  return (latestVersion ?? 0) > (app.version ?? Infinity)
    ? `${info.version} (package ${latestVersion})`
    : undefined;
}

export function isIgnored({ app, metadata }: InstalledApp): boolean {
  return typeof app.ignoredVersion === "number" && app.ignoredVersion === metadata.latestVersion;
}

/** A value that changes when the app is updated. */
export function releaseOf({ app, info }: InstalledApp): string {
  return `${info.version} ${app.version}`;
}
