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
  /** A token that was typed or piped into `init`, which tests it before storing it. */
  | { from: "input"; token: string }
  /** The HTTP caller's bearer token. `token` is set only in the engine that is created for that request. */
  | { from: "request"; token?: string };

/** A program that speaks MCP on its standard streams. */
export interface Program {
  argv: string[];
  cwd: string;
  /**
   * The program's variables, apart from `PATH` and the few others that it inherits: a value, or the source of a secret.
   */
  env: Record<string, string | CredentialSource>;
  /** The program is stopped after this long without a call. */
  idleMs: number;
}

/** The settings of a connection that is another MCP server. */
export interface Bridge {
  /** Undefined for a server that is reached at `url`. */
  program?: Program;
  /** The header that takes the bare token, in place of `Authorization: Bearer`. */
  tokenHeader?: string;
  /** The configured effects, by tool name. */
  effects: Record<string, Effect>;
  trustAnnotations: boolean;
}

/** A file on this machine, or else on the host of a Docker connection or in one of its containers. */
export interface FileLocation {
  path: string;
  /** The Docker connection's name. */
  connection?: string;
  container?: string;
}

/** A machine that the user's `ssh` reaches, and the program there that relays an HTTP API on its standard streams. */
export interface SshTarget {
  user?: string;
  /** A name, an address, or an alias from the ssh config. */
  host: string;
  port?: string;
  command: string[];
  /** A path of the API that answers HEAD. */
  pingPath: string;
}

export interface Connection {
  name: string;
  provider: string;
  /** Origin and path prefix, without a final slash or the provider's API path. */
  url: string;
  /** When set, requests go to this Unix socket and `url` is `http://localhost`. */
  socketPath?: string;
  /** When set, requests go through ssh and `url` starts with `ssh://`. */
  ssh?: SshTarget;
  /** The folder that holds `ca.pem`, and the client's `cert.pem` and `key.pem`. */
  certPath?: string;
  /** The provider's other hosts, by name and written like `url`. They take the same credential. */
  surfaces?: Record<string, string>;
  /** The only one of `surfaces` that the credential is valid for. */
  onlySurface?: string;
  /** The user name, for a provider whose credential is a password. */
  user?: string;
  /** The variable that should hold `user`. While it is unset, calls answer `credential_missing`. */
  userVariable?: string;
  credential?: CredentialSource;
  /** The connection's own capability, if set. The server-wide one is in `Config`. */
  capability?: Capability;
  timeoutMs: number;
  /** How long a started resource must keep running to count as up. */
  settleMs: number;
  /** Overrides the provider's default rate limit. */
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
  /** Caddy: the file that site changes are made in. */
  caddyfile?: FileLocation;
  /** Caddy: it is started with `--resume`, so changes that are made through the API last. */
  persist?: "resume";
  origin: "file" | "environment" | "hetzner-mcp";
}

export const LOG_LEVELS = ["silent", "error", "warn", "info", "debug"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export interface Config {
  /** Where the config file is, or would be. */
  path: string;
  dataDir: string;
  /** The server-wide capability, if set. */
  capability?: Capability;
  connections: Connection[];
  defaultConnection?: string;
  probes: boolean;
  /** The DNS servers for probes. Empty means this machine's resolver. */
  dnsServers: string[];
  logLevel: LogLevel;
  /** `STACKHAND_SECRET`; without it the store keeps a key file. */
  secret?: string;
  /** `STACKHAND_DATABASE_URL`; without it the store is SQLite. */
  databaseUrl?: string;
  /** The environment from which credentials and access headers are read when a call first needs them. */
  env: Environment;
}

/**
 * A connection that a provider's environment variables define. `url` is validated as in the config file, and is
 * undefined for a hosted provider. Error messages name `urlVariable` or `variable`.
 */
export type EnvironmentConnection = EnvironmentSettings &
  ({ url: string; urlVariable: string } | { url?: undefined; variable: string });

interface EnvironmentSettings {
  name: string;
  /** The name that hetzner-mcp gives this connection, if it reads the same variables. */
  formerName?: string;
  onlySurface?: string;
  user?: string;
  credential?: CredentialSource;
  capability?: Capability;
  approval?: Connection["approval"];
  headersEnv?: Record<string, string>;
  certPath?: string;
  caddyfile?: FileLocation;
  persist?: Connection["persist"];
}

export interface Hosted {
  url: string;
  variable: string;
}

/** The facts about a provider that configuration needs without loading the provider. */
export interface ProviderSettings {
  name: string;
  /** The API's path prefix, such as `/api/v1`. Users may include it in the address or leave it out. */
  apiPath: string;
  /** For a hosted service: its address, unless the variable overrides it. */
  hosted?: Hosted & { surfaces?: Record<string, Hosted> };
  needsCredential: boolean;
  needsUser?: boolean;
  acceptsSocket: boolean;
  /** Whether the provider has `containerHost`. Its `url` is then written like `DOCKER_HOST`, and takes `certPath`. */
  runsContainers?: boolean;
  /** Whether the provider's connections are other MCP servers, and take the settings of a `Bridge`. */
  bridges?: boolean;
  /** Whether the provider's connections take `caddyfile` and `persist`. */
  hasCaddyfile?: boolean;
  /**
   * `env` holds no empty or unexpanded values, and `taken` lists the variables that the config file names as
   * credentials. Throws a `ConfigError` for a value it cannot understand.
   */
  fromEnvironment(env: Environment, taken: string[]): EnvironmentConnection[];
}

/** Stops start-up. The message names the place, the cause and the fix, and never holds a credential. */
export class ConfigError extends Error {}
