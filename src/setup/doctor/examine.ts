import { existsSync } from "node:fs";
import { parse } from "jsonc-parser";
import { MAX_DEPTH } from "../../config/jsonc-fault.ts";
import { loadConfig } from "../../config/load.ts";
import { isOpenToChange } from "../../config/open-to-change.ts";
import { configPath } from "../../config/paths.ts";
import { ConfigError, type Environment } from "../../config/types.ts";
import { withoutUnset } from "../../config/variables.ts";
import { isDeeperThan } from "../../core/depth.ts";
import { MIB, readAtMost } from "../../core/limited-file.ts";
import { Engine } from "../../engine/runtime/engine.ts";
import type { ProviderEntry } from "../../provider-api/provider.ts";
import { Redactor } from "../../redact/redactor.ts";
import { type Check, isOpenToOthers, ok, warning } from "./check.ts";
import { type ClientSurvey, checkClients } from "./clients.ts";
import { checkConnections } from "./connections.ts";
import { checkStore } from "./store.ts";
import { tokensInConfig } from "./tokens.ts";

/** Every check, redacted. Without `survey`, clients are left out. It sends only reads upstream. */
export async function examine(
  env: Environment,
  providers: ProviderEntry[],
  survey?: Omit<ClientSurvey, "engine">,
): Promise<Check[]> {
  const { engine, checks } = checkConfig(env, providers);
  try {
    checks.push(...checkConfigFile(env));
    // Before the clients, whose files are then searched for the tokens that this has come to know.
    if (engine) checks.push(...(await checkConnections(engine)), ...(await checkStore(engine)));
    if (survey) checks.push(...checkClients({ ...survey, engine }));
    const redactor = engine?.redactor ?? new Redactor();
    return checks.map((check) => ({ ...check, message: redactor.text(check.message) }));
  } finally {
    await engine?.close();
  }
}

function checkConfig(env: Environment, providers: ProviderEntry[]): { engine?: Engine; checks: Check[] } {
  try {
    const config = loadConfig(env, providers);
    const state = existsSync(config.path) ? "is valid" : "does not exist, so only the environment counts";
    return { engine: new Engine(config, providers), checks: [ok("config", `${config.path} ${state}.`)] };
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const fix = "Correct that, and run stackhand doctor again: connections and the store were not checked.";
    return { checks: [warning("config", error.message, fix)] };
  }
}

/** Of a file that does not load, too: a token written in it is one reason why. */
function checkConfigFile(env: Environment): Check[] {
  let path: string;
  let settings: unknown;
  try {
    path = configPath(withoutUnset(env));
    settings = parse(readAtMost(path, MIB)?.toString() ?? "");
  } catch {
    // Loading has said why, if that is a fault.
    return [];
  }
  const message = `The mode of ${path} lets any user change it. It can run commands and redirect tokens.`;
  return [
    ...(isOpenToOthers(path, 0o002) && !isOpenToChange(path)
      ? [warning("config", message, `Run: chmod o-w ${JSON.stringify(path)}`)]
      : []),
    ...(isDeeperThan(settings, MAX_DEPTH) ? [] : tokensInConfig(path, settings)),
  ];
}
