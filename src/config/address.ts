import { parseDockerAddress } from "./docker-address.ts";
import {
  ConfigError,
  type Connection,
  type Environment,
  type Hosted,
  type ProviderSettings,
} from "./types.ts";

export type Address = Pick<Connection, "url" | "socketPath" | "ssh" | "certPath" | "surfaces">;

/** Caddy's own `unix//path`, which may end in a file mode, and the URL forms `unix:///path` and `unix:/path`. */
const SOCKET = /^unix(?:\/|:\/\/|:)(\/[^/].*?)(?:\|\d+)?$/i;

/** The address of a hosted provider, or undefined for a self-hosted one. */
export function hostedAddress(provider: ProviderSettings, env: Environment): Address | undefined {
  if (!provider.hosted) return undefined;
  const urlOf = ({ url, variable }: Hosted) => parseAddress(env[variable] ?? url, provider, variable).url;
  const { hosted } = provider;
  // If the main address is overridden, the other hosts follow it: a token for that address must not reach the real
  // service.
  const isOverridden = urlOf(hosted) !== hosted.url;
  const surfaces = Object.entries(hosted.surfaces ?? {}).map(([name, each]) => [
    name,
    urlOf(isOverridden && !env[each.variable] ? hosted : each),
  ]);
  return { url: urlOf(provider.hosted), surfaces: Object.fromEntries(surfaces) };
}

/** Messages start with `subject`, and never quote the address: any part of it may be a credential. */
export function parseAddress(
  written: string,
  provider: ProviderSettings,
  subject: string,
  certPath?: string,
): Address {
  const text = written.trim();
  const refuse = (problem: string) => new ConfigError(`${subject} ${problem}`);
  if (provider.runsContainers) return parseDockerAddress(text, certPath, refuse);

  if (/^unix[:/]/i.test(text)) {
    if (!provider.acceptsSocket) {
      throw refuse(`is a Unix socket, which ${provider.name} does not offer. Use its http(s):// address.`);
    }
    const socketPath = SOCKET.exec(text)?.[1];
    if (!socketPath) throw refuse("needs the socket's absolute path, as in unix//run/caddy/admin.sock.");
    return { url: "http://localhost", socketPath };
  }

  if (!/^https?:\/\//i.test(text)) throw refuse("must start with https:// or http://. Add the scheme.");
  if (/^https?:\/\/[^/]*@/i.test(text)) {
    throw refuse(
      'holds a user name or password. Remove it, and name the credential with "tokenEnv" or "headersEnv".',
    );
  }
  if (text.includes("?")) throw refuse('has a query. Remove everything from the "?" on.');
  if (text.includes("#")) throw refuse('has a fragment. Remove everything from the "#" on.');
  if (/\$\{|\{env:/.test(text))
    throw refuse("holds a variable that was not expanded. Write the address in full.");
  if (/\s|:\/\/.*:\/\//.test(text) || !URL.canParse(text)) {
    throw refuse("is not a valid address. Check its host and port, as in https://example.com:8000.");
  }

  const { origin, pathname } = new URL(text);
  // Keep the path of a bridged server as written, since the server may require a trailing slash.
  if (provider.bridges) return { url: origin + pathname };
  const path = pathname.replace(/\/+$/, "");
  const prefix = path.endsWith(provider.apiPath)
    ? path.slice(0, path.length - provider.apiPath.length)
    : path;
  return { url: origin + prefix.replace(/\/+$/, "") };
}

/** Says why an address that a person typed or chose cannot be used. */
export function findAddressError(
  provider: ProviderSettings,
  { url, certPath }: Pick<Connection, "url" | "certPath">,
): string | undefined {
  try {
    parseAddress(url, provider, "The address", certPath);
    return undefined;
  } catch (error) {
    if (error instanceof ConfigError) return error.message;
    throw error;
  }
}
