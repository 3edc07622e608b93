import type { Environment } from "../config/types.ts";
import type { Listening, ServeFlags } from "../gateway/settings.ts";

/** Another server's fixed contract, served in place of our own tools. */
export interface Profile {
  manifest(): unknown;
  serveStdio(env: Environment): Promise<void>;
  serveHttp(env: Environment, flags: ServeFlags): Promise<void>;
  /** Where `serveHttp` listens. */
  listening(env: Environment, flags: ServeFlags): Promise<Listening>;
}

/** Each is loaded only when it is asked for. */
export const profiles = {
  "vbcdx-coolify": async (): Promise<Profile> => (await import("./vbcdx-coolify/profile.ts")).profile,
};

export interface ProfileFlag {
  profile?: keyof typeof profiles;
}
