/** Ways in which one Hub build differs from another. A client should work with either side of each. */
export interface Build {
  /** `legacy` is a Hub that knows sessions only. Default `both`. */
  revisions: "both" | "legacy";
  /** Tools that manage the Hub itself take an owner's or admin's key. Default false. */
  roleGate: boolean;
  /** The role gate also covers updating the Hub and adding, editing or deleting stores. Default false. */
  wideRoleGate: boolean;
  /** A managed key below `full` does not get other apps' setting values. Default false. */
  withholdsSettings: boolean;
  /** `hub_call_app_tool` passes the result through, or `wrapped` as JSON text. Default `passthrough`. */
  bridgedResults: "passthrough" | "wrapped";
  /** `hub_list_app_tools` takes `tool` and answers with its schema. Default true. */
  describesOneTool: boolean;
  /** Only official apps may start a container on the host, with few flags. Default true. */
  launchPolicy: boolean;
  /** Default true. */
  verifyingPhase: boolean;
  /** `hub_get_app` has `failure`. Default true. */
  reportsFailure: boolean;
  /** `hub_get_cloud_providers` has a `baseUrl` that was set. Default false. */
  reportsBaseUrl: boolean;
  /** The page of backups listed when none is named. Default 0, which is empty. */
  defaultBackupPage: number;
  /** Default 16; once 24. */
  searchPageSize: number;
  /** `hub_edit_link` empties a title or URL that is left out. Default true. */
  blanksLinkFields: boolean;
  /** Compose overrides may not reach the host. Default false. */
  checksOverrides: boolean;
  /** Default ollama, vllm, lemonade and omlx. */
  backends: string[];
}

export interface Timing {
  /** The length of each phase of an operation. Default 5. */
  stepMs: number;
  /** How long an app rests as `stopped`, with nothing in flight, before a follow-up start. Default `stepMs`. */
  followUpMs: number;
  /** How long `hub_pull_model` blocks. Default four steps. */
  pullMs: number;
}

export interface Guards {
  /** `true` is the Hub's own 300 requests a minute. Off by default. */
  rateLimit: boolean | { limit: number; windowMs?: number };
  /** Turns host checking on. These names pass, and localhost. */
  allowedHosts: string[] | undefined;
}

export type Settings = Build & Timing & Guards;

export function withDefaults(options: Partial<Settings>): Settings {
  const stepMs = options.stepMs ?? 5;
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return {
    revisions: "both",
    roleGate: false,
    wideRoleGate: false,
    withholdsSettings: false,
    bridgedResults: "passthrough",
    describesOneTool: true,
    launchPolicy: true,
    verifyingPhase: true,
    reportsFailure: true,
    reportsBaseUrl: false,
    defaultBackupPage: 0,
    searchPageSize: 16,
    blanksLinkFields: true,
    checksOverrides: false,
    backends: ["ollama", "vllm", "lemonade", "omlx"],
    stepMs,
    followUpMs: stepMs,
    pullMs: stepMs * 4,
    rateLimit: false,
    allowedHosts: undefined,
    ...Object.fromEntries(given),
  };
}
