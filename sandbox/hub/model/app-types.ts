export type Json = Record<string, unknown>;

export const SETTLED = ["running", "stopped", "missing", "install_failed"] as const;

export type AppStatus =
  | (typeof SETTLED)[number]
  | "installing"
  | "uninstalling"
  | "starting"
  | "stopping"
  | "restarting"
  | "updating"
  | "resetting"
  | "backing_up"
  | "restoring";

export type Command =
  "install" | "start" | "stop" | "restart" | "update" | "uninstall" | "reset" | "backup" | "restore";

export type Phase =
  "queued" | "preparing" | "pulling" | "composing" | "verifying" | "finalizing" | "committed";

export interface FormField {
  type:
    | "text"
    | "password"
    | "email"
    | "number"
    | "fqdn"
    | "ip"
    | "fqdnip"
    | "url"
    | "app_base_url"
    | "boolean"
    | "random";
  label: string;
  env_variable: string;
  required?: boolean;
  default?: string | number | boolean;
  placeholder?: string;
  hint?: string;
  min?: number;
  max?: number;
  regex?: string;
  pattern_error?: string;
  options?: { label: string; value: string }[];
  encoding?: "hex" | "base64";
}

export interface McpBlock {
  transport: "stdio" | "http";
  launch?: "container_exec" | "host_docker";
  command?: string;
  args?: string[];
  url?: string;
  env?: { key: string; label?: string; hint?: string; required?: boolean; secret?: boolean }[];
  manifest?: { tools: { name: string; description?: string }[] };
  [other: string]: unknown;
}

/** A store's config.json. */
export interface AppInfo {
  id: string;
  urn: string;
  name: string;
  available: boolean;
  deprecated: boolean;
  short_desc: string;
  description: string;
  author: string;
  source: string;
  version: string;
  cihub_app_version: number;
  port?: number;
  categories: string[];
  no_gui: boolean;
  exposable: boolean;
  force_expose?: boolean;
  supported_architectures: string[];
  form_fields: FormField[];
  mcp?: McpBlock;
  hub_integration?: Json;
}

export interface BridgedTool {
  name: string;
  description?: string;
  inputSchema?: Json;
  /** A throw stands for a JSON-RPC error from the app's server. */
  run(args: Json): BridgedResult | Promise<BridgedResult>;
}

export interface BridgedResult {
  isError?: boolean;
  content?: Json[];
  structuredContent?: Json;
}

export interface ApiRequest {
  method: string;
  path: string;
  query: Json;
  headers: Json;
  body: unknown;
}

/** What an app offers to agents. */
export interface Agent {
  /** `${NAME}` is filled from the app's environment. */
  skill?: string;
  openapi?: { paths?: Record<string, Record<string, { operationId?: string; summary?: string }>> } & Json;
  /** Undefined is a 404. */
  api?(request: ApiRequest): { status?: number; body?: unknown } | undefined;
  tools?: BridgedTool[];
}

export interface Listing {
  urn: string;
  info: AppInfo;
  compose: Json;
  agent: Agent;
}

export interface AppRow {
  id: number;
  appName: string;
  appStoreSlug: string;
  status: AppStatus;
  config: Json;
  version: number;
  ignoredVersion: number | null;
  port: number | null;
  openPort: boolean;
  exposed: boolean;
  exposedLocal: boolean;
  exposureMode: string;
  domain: string | null;
  localSubdomain: string | null;
  publicDomain: string | null;
  customDomain: string | null;
  enableAuth: boolean;
  isVisibleOnGuestDashboard: boolean;
  pendingRestart: boolean;
  userConfigEnabled: boolean;
  maxBackups: number | null;
  subnet: string;
  createdAt: string;
  updatedAt: string;
}

export interface Failure {
  message: string;
  errorCode?: string;
  errorDetail?: string;
}

/** What is true of an app, although no tool says so directly. */
export interface AppSim {
  /** Commands that fail every time. */
  fails?: Command[];
  /** Reading the logs fails, which the Hub reports as no lines. */
  logsFail?: boolean;
  /** The app runs, but does not answer: the error to report. */
  unreachable?: string;
  /** `hub_resolve_app_availability` clears `unreachable`. */
  resolvable?: boolean;
  /** The app's MCP server cannot be reached, or never answers. */
  bridge?: "down" | "timeout";
  /** The bridge's last tool list. */
  cachedTools?: BridgedTool[];
}

/** The database row, and the installed copy of the listing. */
export interface App extends AppRow, Listing {
  /** The contents of app.env. */
  env: Record<string, string>;
  userConfig: { dockerCompose: string | null; appEnv: string | null };
  logs: string[];
  failure: Failure | null;
  sim: AppSim;
}

/** Contents by file name. */
export type AppData = Record<string, string>;

export interface Backup {
  /** The file name. */
  id: string;
  size: number;
  date: number;
  data: AppData;
}
