import { dirname } from "node:path";
import type { ConfigDocument } from "./document.ts";
import { quoteName } from "./pasted-tokens.ts";
import { resolvePath } from "./paths.ts";
import type { ConnectionSettings } from "./schema.ts";
import type { Connection, Environment, ProviderSettings } from "./types.ts";

/** Reads the two settings that say how changes to a Caddy last. */
export function readCaddySettings(
  { caddyfile, persist }: ConnectionSettings,
  provider: ProviderSettings,
  { document, at, env }: { document: ConfigDocument; at: string[]; env: Environment },
): Pick<Connection, "caddyfile" | "persist"> {
  if (!caddyfile && !persist) return {};
  if (!provider.hasCaddyfile) {
    const key = caddyfile ? "caddyfile" : "persist";
    throw document.error([...at, key], `${provider.name} connections have no "${key}". Remove it.`);
  }
  if (caddyfile && persist) {
    throw document.error(
      [...at, "persist"],
      '"persist" says that Caddy ignores its Caddyfile, and "caddyfile" that it starts from it. Remove one.',
    );
  }
  if (typeof caddyfile !== "string") return { caddyfile, persist };
  return { caddyfile: { path: resolvePath(caddyfile, dirname(document.path), env) } };
}

export function checkCaddyfileConnections(
  connections: Connection[],
  providers: ProviderSettings[],
  document: ConfigDocument,
): void {
  const engines = connections
    .filter(({ provider }) => providers.find(({ name }) => name === provider)?.runsContainers)
    .map(({ name }) => name);
  for (const { name, caddyfile } of connections) {
    if (caddyfile?.connection === undefined || engines.includes(caddyfile.connection)) continue;
    const fix =
      engines.length > 0
        ? `Name one of: ${engines.join(", ")}.`
        : 'Remove "caddyfile", and add one with stackhand init.';
    throw document.error(
      ["connections", name, "caddyfile", "connection"],
      `"caddyfile" is on ${quoteName(caddyfile.connection)}, which is not a Docker connection. ${fix}`,
    );
  }
}
