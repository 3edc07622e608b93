import { dirname } from "node:path";
import { didYouMean } from "../core/nearest.ts";
import { type Address, hostedAddress, parseAddress } from "./address.ts";
import type { ConfigDocument } from "./document.ts";
import type { Surroundings } from "./environment-connections.ts";
import { addressOfProgram, bridgeIn } from "./file-bridge.ts";
import { credentialIn } from "./file-credential.ts";
import { quoteName } from "./literals.ts";
import { resolvePath } from "./paths.ts";
import {
  CONNECTION_NAME,
  CONNECTION_NAME_RULE,
  type ConnectionSettings,
  connectionSchema,
} from "./schema.ts";
import { readSection } from "./section.ts";
import type { Connection, ProviderSettings } from "./types.ts";

export interface FileContext extends Surroundings {
  document: ConfigDocument;
  fromEnvironment: Connection[];
}

export function fileConnection(name: string, value: unknown, context: FileContext): Connection {
  const { document, env, timing } = context;
  const at = ["connections", name];
  if (!CONNECTION_NAME.test(name)) {
    throw document.error(at, `${quoteName(name)} cannot be a connection name. ${CONNECTION_NAME_RULE}`);
  }
  const settings = readSection(document, at, value, connectionSchema);
  const provider = providerNamed(settings.provider, [...at, "provider"], context);
  const bridge = bridgeIn(settings, provider, { document, at, env });
  const address: Address = bridge?.program
    ? { url: addressOfProgram(bridge.program) }
    : addressIn(settings, provider, at, context);

  const { user } = settings;
  if (provider.needsUser && !user) {
    throw document.error(at, `"user" is missing. Set it to ${connectionSchema.shape.user.description}.`);
  }
  if (user && !provider.needsUser) {
    throw document.error([...at, "user"], `${provider.name} connections have no "user". Remove it.`);
  }

  const own = credentialIn(document, at, settings, env);
  const twin = own ? undefined : twinOf({ name, user, ...address }, provider, context.fromEnvironment);
  const credential = own ?? twin?.credential;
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
    onlySurface: twin?.onlySurface,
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
    origin: "file",
  };
}

/**
 * The environment's connection whose token this one may use. A token was given for one address, and goes to no
 * other. All of a hosted provider's accounts share an address, so there the name has to match too.
 */
function twinOf(
  { name, user, url, socketPath }: Address & Pick<Connection, "name" | "user">,
  provider: ProviderSettings,
  fromEnvironment: Connection[],
): Connection | undefined {
  if (socketPath) return undefined;
  return fromEnvironment
    .filter((other) => other.provider === provider.name && other.url === url && other.user === user)
    .find((other) => !provider.hosted || other.name === name);
}

function addressIn(
  settings: ConnectionSettings,
  provider: ProviderSettings,
  at: string[],
  { document, env }: FileContext,
): Address {
  const given = (key: "url" | "accountUrl") => {
    const text = settings[key];
    return text ? parseAddress(text, provider, `${document.place([...at, key])}: "${key}"`) : undefined;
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
  // As with the variables, the second host follows the first unless it is named.
  const fallback = own && !env[account.variable] ? own.url : hosted?.surfaces?.account;
  return { ...address, surfaces: { account: ownAccount?.url ?? fallback ?? address.url } };
}

function providerNamed(name: string, at: string[], { providers, document }: FileContext): ProviderSettings {
  const provider = providers.find((candidate) => candidate.name === name);
  if (provider) return provider;
  const names = providers.map((candidate) => candidate.name);
  throw document.error(
    at,
    `unknown provider ${quoteName(name)}. The providers are: ${names.join(", ")}.${didYouMean(name, names)}`,
  );
}
