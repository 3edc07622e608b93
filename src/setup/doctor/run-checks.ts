import { existsSync } from "node:fs";
import { parse } from "jsonc-parser";
import { MAX_DEPTH } from "../../config/jsonc-check.ts";
import { loadConfig } from "../../config/load.ts";
import { configPath } from "../../config/paths.ts";
import { ConfigError, type Environment } from "../../config/types.ts";
import { withoutUnset } from "../../config/variables.ts";
import { isWorldWritable } from "../../config/world-writable.ts";
import { isDeeperThan } from "../../core/depth.ts";
import { MIB, readAtMost } from "../../core/limited-file.ts";
import { Engine } from "../../engine/runtime/engine.ts";
import type { ProviderEntry } from "../../provider-api/provider.ts";
import { Redactor } from "../../redact/redactor.ts";
import { type Check, isOpenToOthers, ok, warning } from "./check.ts";
import { type ClientCheckContext, checkClients } from "./clients.ts";
import { checkConnections } from "./connections.ts";
import { checkStore } from "./store.ts";
import { checkConfigForTokens } from "./tokens.ts";

/** Runs every check, and redacts the messages. Only reads are sent. Without `clientContext`, clients are skipped. */
export async function runChecks(
  env: Environment,
  providers: ProviderEntry[],
  clientContext?: Omit<ClientCheckContext, "engine">,
): Promise<Check[]> {
  const { engine, checks } = checkConfig(env, providers);
  try {
    checks.push(...checkConfigFile(env));
    // Connections come first, so that client files can then be searched for the tokens that were read.
    if (engine) checks.push(...(await checkConnections(engine)), ...(await checkStore(engine)));
    if (clientContext) checks.push(...checkClients({ ...clientContext, engine }));
    const redactor = engine?.redactor ?? new Redactor();
    return checks.map((check) => ({ ...check, message: redactor.text(check.message) }));
  } finally {
    await engine?.close();
  }
}

function checkConfig(env: Environment, providers: ProviderEntry[]): { engine?: Engine; checks: Check[] } {
  try {
    const config = loadConfig(env, providers);
    const state = existsSync(config.path)
      ? "is valid"
      : "does not exist, so only environment variables are used";
    return { engine: new Engine(config, providers), checks: [ok("config", `${config.path} ${state}.`)] };
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const fix = "Correct that, and run stackhand doctor again: connections and the store were not checked.";
    return { checks: [warning("config", error.message, fix)] };
  }
}

/** Also checks a file that does not load, since a token written in it is one cause of that. */
function checkConfigFile(env: Environment): Check[] {
  let path: string;
  let settings: unknown;
  try {
    path = configPath(withoutUnset(env));
    settings = parse(readAtMost(path, MIB)?.toString() ?? "");
  } catch {
    // `checkConfig` has already reported the error, if it is one.
    return [];
  }
  const message = `The mode of ${path} lets any user change it, and a config file can run commands and redirect tokens.`;
  return [
    ...(isOpenToOthers(path, 0o002) && !isWorldWritable(path)
      ? [warning("config", message, `Run: chmod o-w ${JSON.stringify(path)}`)]
      : []),
    ...(isDeeperThan(settings, MAX_DEPTH) ? [] : checkConfigForTokens(path, settings)),
  ];
}
