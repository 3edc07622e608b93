import { loadConfig } from "./config/load.ts";
import { ConfigError, type Environment } from "./config/types.ts";
import { didYouMean } from "./core/nearest.ts";
import { LOCAL_AGENT } from "./engine/runtime/caller.ts";
import { Engine } from "./engine/runtime/engine.ts";
import { providers } from "./providers/registry.ts";

/** An engine with every provider, as the environment configures it. */
export function openEngine(env: Environment): Engine {
  return new Engine(loadConfig(env, providers), providers);
}

/** For `--connection`. Throws a `ConfigError` unless it can be served over stdio. */
export function requireConnection(engine: Engine, name: string): void {
  const names = engine.connectionsFor(LOCAL_AGENT).map((connection) => connection.name);
  if (names.includes(name)) return;
  const known = names.length > 0 ? `Choose from: ${names.join(", ")}.` : "Add it with: stackhand init";
  throw new ConfigError(`There is no connection "${name}" to serve.${didYouMean(name, names)} ${known}`);
}
