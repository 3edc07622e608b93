import { hostedAddress, parseAddress } from "./address.ts";
import { type ConnectionCandidate, defaultSettings } from "./candidates.ts";
import { describeInvalidName } from "./connection-name.ts";
import type { Timing } from "./server-variables.ts";
import { ConfigError, type Environment, type EnvironmentConnection, type ProviderSettings } from "./types.ts";

export interface LoadContext {
  env: Environment;
  providers: ProviderSettings[];
  timing: Timing;
}

/** The connections that each provider's environment variables define. */
export function readEnvironmentConnections(context: LoadContext, taken: string[]): ConnectionCandidate[] {
  const { env, providers } = context;
  return providers.flatMap((provider) =>
    provider.fromEnvironment(env, taken).map((found) => toCandidate(found, provider, context)),
  );
}

function toCandidate(
  found: EnvironmentConnection,
  provider: ProviderSettings,
  { env, timing }: LoadContext,
): ConnectionCandidate {
  const { name, formerName } = found;
  const place = found.url === undefined ? found.variable : found.urlVariable;
  const invalid = describeInvalidName(name);
  if (invalid) throw new ConfigError(`${place}: ${invalid}`);
  const address =
    found.url === undefined
      ? hostedAddress(provider, env)
      : parseAddress(found.url, provider, place, found.certPath);
  if (!address) throw new Error(`${provider.name} is not hosted, and gave no address`);

  const defaults = defaultSettings(timing);
  return {
    place,
    formerName,
    connection: {
      ...defaults,
      name,
      provider: provider.name,
      ...address,
      onlySurface: found.onlySurface,
      user: found.user,
      credential: found.credential,
      capability: found.capability,
      approval: found.approval ?? defaults.approval,
      headersEnv: found.headersEnv ?? defaults.headersEnv,
      caddyfile: found.caddyfile,
      persist: found.persist,
      origin: "environment",
    },
  };
}
