import { dirname } from "node:path";
import { didYouMean } from "../core/nearest.ts";
import { type Address, hostedAddress, parseAddress } from "./address.ts";
import { describeInvalidName } from "./connection-name.ts";
import type { ConfigDocument } from "./document.ts";
import type { LoadContext } from "./environment-connections.ts";
import { addressOfProgram, readBridge } from "./file-bridge.ts";
import { readCaddySettings } from "./file-caddy.ts";
import { readCredentialSource } from "./file-credential.ts";
import { quoteName } from "./pasted-tokens.ts";
import { resolvePath } from "./paths.ts";
import { type ConnectionSettings, connectionSchema } from "./schema.ts";
import { readSection } from "./section.ts";
import type { Connection, ProviderSettings } from "./types.ts";

export interface FileContext extends LoadContext {
  document: ConfigDocument;
  fromEnvironment: Connection[];
}

export function readFileConnection(name: string, value: unknown, context: FileContext): Connection {
  const { document, env, timing } = context;
  const at = ["connections", name];
  const invalid = describeInvalidName(name);
  if (invalid) throw document.error(at, invalid);
  const settings = readSection(document, at, value, connectionSchema);
  const provider = findProvider(settings.provider, [...at, "provider"], context);
  const bridge = readBridge(settings, provider, { document, at, env });
  const address: Address = bridge?.program
    ? { url: addressOfProgram(bridge.program) }
    : readAddress(settings, provider, at, context);

  const { user } = settings;
  if (provider.needsUser && !user) {
    throw document.error(at, `"user" is missing. Set it to ${connectionSchema.shape.user.description}.`);
  }
  if (user && !provider.needsUser) {
    throw document.error([...at, "user"], `${provider.name} connections have no "user". Remove it.`);
  }

  const own = readCredentialSource(document, at, settings, env);
  const match = own
    ? undefined
    : findEnvironmentMatch({ name, user, ...address }, provider, context.fromEnvironment);
  const credential = own ?? match?.credential;
  if (provider.needsCredential && !credential) {
    throw document.error(
      at,
      `connection ${quoteName(name)} names no token. Add "tokenEnv" (a variable's bare name), "tokenFile", "tokenCommand" or "tokenKeychain".`,
    );
  }

  return {
    name,
    provider: provider.name,
    ...address,
    onlySurface: match?.onlySurface,
    user,
    credential,
    capability: settings.capability,
    timeoutMs: settings.timeoutMs ?? timing.timeoutMs,
    settleMs: settings.settleMs ?? timing.settleMs,
    requestsPerMinute: settings.requestsPerMinute,
    spendLimit: settings.spendLimit,
    approval: settings.approval,
    allowReveal: settings.allowReveal,
    plainEnv: settings.plainEnv,
    headersEnv: settings.headersEnv,
    caFile: settings.caFile && resolvePath(settings.caFile, dirname(document.path), env),
    allow: settings.allow,
    deny: settings.deny ?? [],
    destructive: settings.destructive ?? [],
    bridge,
    ...readCaddySettings(settings, provider, { document, at, env }),
    origin: "file",
  };
}

/**
 * Finds the environment connection whose token this one may use. A token is only ever sent to the address that it was
 * given for. All accounts of a hosted provider share one address, so there the name must match too.
 */
function findEnvironmentMatch(
  { name, user, url, socketPath }: Address & Pick<Connection, "name" | "user">,
  provider: ProviderSettings,
  fromEnvironment: Connection[],
): Connection | undefined {
  if (socketPath) return undefined;
  return fromEnvironment
    .filter((other) => other.provider === provider.name && other.url === url && other.user === user)
    .find((other) => !provider.hosted || other.name === name);
}

function readAddress(
  settings: ConnectionSettings,
  provider: ProviderSettings,
  at: string[],
  { document, env }: FileContext,
): Address {
  if (settings.certPath && !provider.runsContainers)
    throw document.error([...at, "certPath"], `${provider.name} connections have no "certPath". Remove it.`);
  const certPath = settings.certPath && resolvePath(settings.certPath, dirname(document.path), env);
  const given = (key: "url" | "accountUrl") => {
    const text = settings[key];
    return text
      ? parseAddress(text, provider, `${document.place([...at, key])}: "${key}"`, certPath)
      : undefined;
  };
  const [own, ownAccount, hosted] = [given("url"), given("accountUrl"), hostedAddress(provider, env)];
  const address = own ?? hosted;
  if (!address) {
    throw document.error(
      [...at, "url"],
      `"url" is missing, empty, or a variable, which this file does not expand. Set it to ${connectionSchema.shape.url.description}.`,
    );
  }

  const account = provider.hosted?.surfaces?.account;
  if (!account) {
    if (ownAccount)
      throw document.error(
        [...at, "accountUrl"],
        `${provider.name} connections have no "accountUrl". Remove it.`,
      );
    return { ...hosted, ...address };
  }
  // As with the environment variables, `accountUrl` defaults to an overridden `url`.
  const fallback = own && !env[account.variable] ? own.url : hosted?.surfaces?.account;
  return { ...address, surfaces: { account: ownAccount?.url ?? fallback ?? address.url } };
}

function findProvider(name: string, at: string[], { providers, document }: FileContext): ProviderSettings {
  const provider = providers.find((candidate) => candidate.name === name);
  if (provider) return provider;
  const names = providers.map((candidate) => candidate.name);
  throw document.error(
    at,
    `unknown provider ${quoteName(name)}. The providers are: ${names.join(", ")}.${didYouMean(name, names)}`,
  );
}
