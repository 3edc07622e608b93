import { noNumber, noText } from "./columns.ts";
import type { Resource } from "./resource.ts";
import { sharedValue } from "./shared-env.ts";
import { type CoolifyState, identity, type World } from "./world.ts";

const ENV_COLUMNS = {
  value: noText,
  comment: noText,
  is_preview: false,
  is_buildtime: true,
  is_runtime: true,
  is_literal: false,
  is_multiline: false,
  is_shown_once: false,
  is_required: false,
  order: noNumber,
};

export type Env = ReturnType<typeof identity> & typeof ENV_COLUMNS & { key: string; version: string };
export type EnvInit = Partial<Env> & { key: string };

export const SHARED_REFERENCE = /\{\{\s*((?:team|project|environment|server)\.[\w.]+)\s*\}\}/g;

export function findEnv(resource: Resource, key: string, isPreview = false): Env | undefined {
  return resource.sim.envs.find((env) => env.key === key && env.is_preview === isPreview);
}

/** On an application, a production variable also gets a preview twin unless it has one. */
export function addEnv(world: World, resource: Resource, init: EnvInit): Env {
  const env = { ...identity(world, "envs"), ...ENV_COLUMNS, version: world.state.version, ...init };
  resource.sim.envs.push(env);
  if (resource.sim.kind === "application" && !env.is_preview && !findEnv(resource, env.key, true)) {
    // The twin is never shown-once, so it gives the value away.
    resource.sim.envs.push({ ...env, ...identity(world, "envs"), is_preview: true, is_shown_once: false });
  }
  return env;
}

export function resolveValue(state: CoolifyState, resource: Resource, { value }: Env): string | null {
  return (
    value?.replace(SHARED_REFERENCE, (text, name: string) => sharedValue(state, resource, name) ?? text) ??
    null
  );
}

/** The production variables that a build or a new container would get now. */
export function effectiveEnv(state: CoolifyState, resource: Resource, phase: "is_buildtime" | "is_runtime") {
  const envs = resource.sim.envs.filter((env) => !env.is_preview && env[phase]);
  return Object.fromEntries(envs.map((env) => [env.key, resolveValue(state, resource, env)]));
}
