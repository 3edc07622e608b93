import { dirname } from "node:path";
import { didYouMean } from "../core/nearest.ts";
import { hostedAddress, parseAddress } from "./address.ts";
import type { ConfigDocument } from "./document.ts";
import { credentialIn } from "./file-credential.ts";
import { quoteName } from "./literals.ts";
import { resolvePath } from "./paths.ts";
import { CONNECTION_NAME, CONNECTION_NAME_RULE, connectionSchema } from "./schema.ts";
import { readSection } from "./section.ts";
import type { Timing } from "./server-variables.ts";
import type { Connection, Environment, ProviderSettings } from "./types.ts";

export interface FileContext {
  document: ConfigDocument;
  env: Environment;
  providers: ProviderSettings[];
  timing: Timing;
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
  const hosted = hostedAddress(provider, env);
  const given =
    settings.url && parseAddress(settings.url, provider, `${document.place([...at, "url"])}: "url"`);
  const address = given ? { ...hosted, ...given } : hosted;
  if (!address) {
    throw document.error(
      [...at, "url"],
      `"url" is missing. Set it to ${connectionSchema.shape.url.description}.`,
    );
  }

  // A token from the environment was given for one address, and goes to no other.
  const twin = context.fromEnvironment.find(
    (other) => other.provider === provider.name && other.url === address.url && !address.socketPath,
  );
  const credential = credentialIn(document, at, settings, env) ?? twin?.credential;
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
    user: settings.user,
    credential,
    capability: settings.capability,
    timeoutMs: settings.timeoutMs ?? timing.timeoutMs,
    settleMs: settings.settleMs ?? timing.settleMs,
    spendLimit: settings.spendLimit,
    approval: settings.approval,
    allowReveal: settings.allowReveal,
    plainEnv: settings.plainEnv,
    headersEnv: settings.headersEnv,
    caFile: settings.caFile && resolvePath(settings.caFile, dirname(document.path), env),
    allow: settings.allow,
    deny: settings.deny ?? [],
    destructive: settings.destructive ?? [],
    origin: "file",
  };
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
