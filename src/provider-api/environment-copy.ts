import type { SequenceCall } from "./sequence.ts";

export interface SourceOptions {
  /** Needed if the project has several environments, and none is named production. */
  environment?: string;
  /** The names or ids of the resources to copy. The databases that they use are copied too. */
  only?: string[];
}

/** An environment that has been read, and can be copied. */
export interface EnvironmentSource {
  /** `project/environment` */
  name: string;
  /** The ids of all its applications and services, copied or not. */
  members: string[];
  /** The applications to copy. */
  applications: { id: string; name: string; server: string; domains: string[] }[];
  planCopy(options: CopyOptions): Promise<EnvironmentCopy>;
}

export interface CopyOptions {
  /** The name of the new environment. */
  name: string;
  /** The copy's domain for each of the original's. With `plain` it must be served over HTTP. */
  domains: Map<string, { domain: string; plain?: boolean }>;
  /** The domains that other proxies lead to the original. */
  routedDomains: string[];
  /** The caller's values, by `NAME` or `application/NAME`. They may be secret references. */
  variables: Record<string, string>;
  server?: string;
  branch?: string;
}

export interface CopyCall extends SequenceCall {
  /** The arguments were read from the provider, so none of their text is a secret reference. */
  literal?: boolean;
  /** Hide the step's warnings, which are meant for a caller who chose its values. */
  quiet?: boolean;
}

export interface EnvironmentCopy {
  /** Creates and configures the copy. None of it runs yet. */
  setUp: CopyCall[];
  /** Reads the copy back, and fails if anything in it leads to the original. */
  check: CopyCall;
  /** Starts the databases, and then the applications, each with the site to request. */
  starts: { call: CopyCall; site?: { domain: string; path: string; plain: boolean } }[];
  warnings: string[];
}
