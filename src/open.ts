import { loadConfig } from "./config/load.ts";
import type { Environment } from "./config/types.ts";
import { Engine } from "./engine/engine.ts";
import { providers } from "./providers/registry.ts";

/** An engine with every provider, as the environment configures it. */
export function openEngine(env: Environment): Engine {
  return new Engine(loadConfig(env, providers), providers);
}
