import type { Capability, Effect } from "../core/capability.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

export type CredentialSource =
  | { from: "env"; name: string }
  | { from: "file"; path: string }
  /** `timeoutMs` may extend the connection's; `withheld` names variables that the program does not get. */
  | { from: "command"; argv: string[]; cwd: string; timeoutMs?: number; withheld?: string[] }
  | { from: "keychain"; service: string; account: string }
  /** One entry of a variable that lists several connections, each with its token. */
  | { from: "inline"; variable: string; token: string }
  /** Given to `init`, which tries it before it stores it. */
  | { from: "input"; token: string }
  /** The HTTP caller's bearer token. Only the engine that is made for one call has it. */
  | { from: "request"; token?: string };

/** A program that speaks MCP on its standard streams. */
export interface Program {
  argv: string[];
  cwd: string;
  /** All that it gets beyond what finds programs: values, or where secret ones are. */
  env: Record<string, string | CredentialSource>;
  /** It is stopped after this long without a call. */
  idleMs: number;
}

/** The settings of a connection that is another MCP server. */
export interface Bridge {
  /** Absent for a server that is reached at `url`. */
  program?: Program;
  /** The header that takes the bare token, in place of `Authorization: Bearer`. */
  tokenHeader?: string;
  /** By tool name. */
  effects: Record<string, Effect>;
  trustAnnotations: boolean;
}

export interface Connection {
  name: string;
  provider: string;
  /** Origin and path prefix, without a final slash or the provider's API path. */
  url: string;
  /** When set, requests go to this Unix socket and `url` is `http://localhost`. */
  socketPath?: string;
  /** The provider's other hosts, by name and written like `url`. They take the same credential. */
  surfaces?: Record<string, string>;
  /** The credential is meant for this one of `surfaces` alone. */
  onlySurface?: string;
  /** Whose password the credential is, where upstream has users. */
  user?: string;
  /** The variable that `user` was to come from. While it is unset, calls answer `credential_missing`. */
  userVariable?: string;
  credential?: CredentialSource;
  /** The connection's own setting only; the server's is in `Config`. */
  capability?: Capability;
  timeoutMs: number;
  /** How long something that was started must stay up before it counts as up. */
  settleMs: number;
  /** In place of the allowance that is assumed for its provider. */
  requestsPerMinute?: number;
  spendLimit: number;
  approval: "confirm" | "human";
  allowReveal: boolean;
  plainEnv: string[];
  /** Header name to the name of the variable that holds its value. */
  headersEnv: Record<string, string>;
  caFile?: string;
  allow?: string[];
  deny: string[];
  destructive: string[];
  bridge?: Bridge;
  origin: "file" | "environment" | "hetzner-mcp";
}

export const LOG_LEVELS = ["silent", "error", "warn", "info", "debug"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export interface Config {
  /** Where the config file is, or would be. */
  path: string;
  dataDir: string;
  /** The server's setting, where given. */
  capability?: Capability;
  connections: Connection[];
  defaultConnection?: string;
  probes: boolean;
  /** Where probes look domains up, if not as this machine does. */
  dnsServers: string[];
  logLevel: LogLevel;
  /** `STACKHAND_SECRET`; without it the store keeps a key file. */
  secret?: string;
  /** `STACKHAND_DATABASE_URL`; without it the store is SQLite. */
  databaseUrl?: string;
  /** Where credentials and access headers are looked up, when a call first needs them. */
  env: Environment;
}

/**
 * A connection that a provider found in the environment. Its address is checked like a file's; a hosted one has
 * none. Messages name `urlVariable` or `variable`.
 */
export type EnvironmentConnection = EnvironmentSettings &
  ({ url: string; urlVariable: string } | { url?: undefined; variable: string });

interface EnvironmentSettings {
  name: string;
  /** Its name in the server that people move from, if that server reads the same variables. */
  formerName?: string;
  onlySurface?: string;
  user?: string;
  credential?: CredentialSource;
  capability?: Capability;
  approval?: Connection["approval"];
  headersEnv?: Record<string, string>;
}

export interface Hosted {
  url: string;
  variable: string;
}

/** What configuration has to know about a provider without loading it. */
export interface ProviderSettings {
  name: string;
  /** What the provider puts after the address, such as `/api/v1`. Users may or may not include it. */
  apiPath: string;
  /** For a hosted service: its address, unless the variable overrides it. */
  hosted?: Hosted & { surfaces?: Record<string, Hosted> };
  needsCredential: boolean;
  needsUser?: boolean;
  acceptsSocket: boolean;
  /** Its connections are other MCP servers, and take the settings of a `Bridge`. */
  bridges?: boolean;
  /**
   * `env` holds no empty or unexpanded values, and `taken` lists the variables that the config file names as
   * credentials. Throws a `ConfigError` for a value it cannot understand.
   */
  fromEnvironment(env: Environment, taken: string[]): EnvironmentConnection[];
}

/** Stops start-up. The message names the place, the cause and the fix, and never holds a credential. */
export class ConfigError extends Error {}
