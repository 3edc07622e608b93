import { hostedAddress, parseAddress } from "./address.ts";
import { type Claim, defaultSettings } from "./claim.ts";
import { quoteName } from "./literals.ts";
import { CONNECTION_NAME, CONNECTION_NAME_RULE } from "./schema.ts";
import type { Timing } from "./server-variables.ts";
import { ConfigError, type Environment, type EnvironmentConnection, type ProviderSettings } from "./types.ts";

export interface Surroundings {
  env: Environment;
  providers: ProviderSettings[];
  timing: Timing;
}

/** The connections that the providers' own variables describe. */
export function environmentConnections(surroundings: Surroundings, taken: string[]): Claim[] {
  const { env, providers } = surroundings;
  return providers.flatMap((provider) =>
    provider.fromEnvironment(env, taken).map((found) => claimOf(found, provider, surroundings)),
  );
}

function claimOf(
  found: EnvironmentConnection,
  provider: ProviderSettings,
  { env, timing }: Surroundings,
): Claim {
  const { name, formerName } = found;
  const place = found.url === undefined ? found.variable : found.urlVariable;
  if (!CONNECTION_NAME.test(name)) {
    throw new ConfigError(
      `${place}: ${quoteName(name)} cannot be a connection name. ${CONNECTION_NAME_RULE}`,
    );
  }
  const address =
    found.url === undefined ? hostedAddress(provider, env) : parseAddress(found.url, provider, place);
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
      origin: "environment",
    },
  };
}
