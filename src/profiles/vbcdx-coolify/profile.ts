import type { Profile } from "../registry.ts";
import { manifest } from "./catalog.ts";

export const profile: Profile = {
  manifest,
  serveStdio: async (env) => (await import("./stdio.ts")).serveOverStdio(env),
  serveHttp: async (env, flags) => (await import("./http.ts")).serveOverHttp(env, flags),
  listening: async (env, flags) => (await import("./http-settings.ts")).httpSettings(env, flags),
};
