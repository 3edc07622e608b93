export const NEWEST_RELEASE = "2.68.12";

/** The first version that has each behaviour. */
const SINCE = {
  api: "2.9.5",
  reloadRedirects: "2.12.19",
  managedCertificates: "2.17.0",
  managedStatus: "2.17.2",
  fleetPage: "2.20.0",
  serverList: "2.20.2",
  correctLatest: "2.20.2",
  rawListen: "2.36.1",
  syncHold: "2.38.0",
  byIdChecks: "2.52.1",
  upstreamGuard: "2.52.2",
  groupPeers: "2.52.5",
  basicAuth: "2.52.6",
  duplicateCheck: "2.57.1",
  withholding: "2.57.1",
  scopesEverywhere: "2.57.1",
  rawRouteGuard: "2.57.1",
  pairedDeletes: "2.59.0",
  lastRowSync: "2.59.1",
  clientAuth: "2.64.0",
  caddyfileWins: "2.68.13",
};

export type Feature = keyof typeof SINCE;

export function has({ version }: { version: string }, feature: Feature): boolean {
  return rank(version) >= rank(SINCE[feature]);
}

/** As CaddyUI prints it. */
export function versionLabel(version: string): string {
  return version === "dev" ? version : version.replace(/^v?/, "v");
}

export function rank(version: string): number {
  if (version === "dev") return Number.POSITIVE_INFINITY;
  const parts = /^v?(\d+)\.(\d+)(?:\.(\d+))?$/.exec(version);
  if (!parts) throw new Error(`"${version}" is neither a version such as 2.20.1 nor "dev".`);
  return Number(parts[1]) * 1e6 + Number(parts[2]) * 1e3 + Number(parts[3] ?? 0);
}
