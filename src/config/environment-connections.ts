import { parseAddress } from "./address.ts";
import { quoteName } from "./literals.ts";
import { CONNECTION_NAME, CONNECTION_NAME_RULE } from "./schema.ts";
import type { Timing } from "./server-variables.ts";
import { ConfigError, type Connection, type Environment, type ProviderSettings } from "./types.ts";

/** The connections that the providers' own variables describe. */
export function environmentConnections(
  env: Environment,
  providers: ProviderSettings[],
  timing: Timing,
): Connection[] {
  const connections: Connection[] = [];
  const claimedBy = new Map<string, string>();
  for (const provider of providers) {
    for (const { name, url, urlVariable, ...found } of provider.fromEnvironment(env)) {
      if (!CONNECTION_NAME.test(name)) {
        throw new ConfigError(
          `${urlVariable}: ${quoteName(name)} cannot be a connection name. ${CONNECTION_NAME_RULE}`,
        );
      }
      const rival = claimedBy.get(name);
      if (rival) {
        throw new ConfigError(
          `${rival} and ${urlVariable} both make a connection named ${quoteName(name)}. Rename or remove one.`,
        );
      }
      claimedBy.set(name, urlVariable);
      connections.push({
        name,
        provider: provider.name,
        ...parseAddress(url, provider, urlVariable),
        credential: found.credential,
        capability: found.capability,
        ...timing,
        spendLimit: 0,
        approval: found.approval ?? "confirm",
        allowReveal: false,
        plainEnv: [],
        headersEnv: found.headersEnv ?? {},
        deny: [],
        destructive: [],
        origin: "environment",
      });
    }
  }
  return connections;
}
