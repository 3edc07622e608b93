import * as z from "zod";
import { allows, CAPABILITIES } from "../core/capability.ts";
import { didYouMean } from "../core/nearest.ts";
import { Problem } from "../core/problem.ts";
import type { JsonObject } from "../core/result.ts";
import { validate } from "../engine/resolve/arguments.ts";
import { LOCAL_AGENT } from "../engine/runtime/caller.ts";
import type { Engine } from "../engine/runtime/engine.ts";
import { isOnAllowList } from "../engine/runtime/operation-rules.ts";
import type { Key, KeySettings } from "../store/keys.ts";
import { parseAge, parseDate } from "../tools/since.ts";

/** A key's settings as entered. An omitted setting is unchanged, and `null` clears one. */
export type KeyInput = JsonObject;

const names = z.array(z.string().trim().min(1).max(200)).min(1).max(200).nullish();
const keyInput = z.strictObject({
  capability: z.enum(CAPABILITIES).optional(),
  expires: z.string().nullish(),
  connections: names,
  allow: names,
  spendLimit: z.number("Write an amount such as 25 or 25.50").min(0).nullish(),
  approval: z.enum(["confirm", "human"]).optional(),
});

export async function createKey(engine: Engine, given: string, input: KeyInput) {
  const name = given.trim();
  if (!/^\P{C}{1,100}$/u.test(name))
    throw new Problem("invalid_arguments", "A key's name must have 1 to 100 printable characters.");
  const settings = await settingsOf(engine, input);
  const made = await (await engine.store()).keys.create(name, { capability: "read", ...settings });
  return { key: made.key, ...describeKey(made), warning: warningAbout(engine, made) };
}

export async function changeKey(engine: Engine, key: Key, input: KeyInput) {
  const settings = await settingsOf(engine, input);
  if (Object.keys(settings).length === 0)
    throw new Problem("invalid_arguments", "Name a setting to change, such as --capability.");
  if (!(await (await engine.store()).keys.update(key.id, settings)))
    throw new Problem("not_found", `The key "${key.name}" has been revoked.`);
  const changed = { ...key, ...settings };
  return { ...describeKey(changed), warning: warningAbout(engine, changed) };
}

/** Finds a key by name, prefix or id. */
export async function findKey(engine: Engine, text: string): Promise<Key> {
  const all = await (await engine.store()).keys.list();
  const key =
    all.find(({ name }) => name === text) ??
    all.find(({ prefix, id }) => prefix === text || String(id) === text);
  if (key) return key;
  const hint = didYouMean(
    text,
    all.map(({ name }) => name),
  );
  throw new Problem("not_found", `No key has that name or prefix.${hint} See: stackhand keys list`);
}

export function describeKey({
  id,
  name,
  prefix,
  capability,
  connections,
  allow,
  spendLimit,
  approval,
  ...key
}: Key) {
  const date = (time: number | undefined) => (time === undefined ? null : new Date(time).toISOString());
  return {
    id,
    name,
    prefix,
    capability,
    connections,
    allow,
    spendLimit,
    approval,
    expiresAt: date(key.expiresAt),
    lastUsedAt: date(key.lastUsedAt),
    createdAt: date(key.createdAt),
  };
}

async function settingsOf(engine: Engine, input: KeyInput): Promise<Partial<KeySettings>> {
  const { expires, ...given } = validate("key", keyInput, input);
  const reachable = engine.connectionsFor(LOCAL_AGENT);
  const known = reachable.map(({ name }) => name);
  const unknown = given.connections?.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new Problem(
      "not_configured",
      `No connection "${unknown}" is available to keys.${didYouMean(unknown, known)} Available: ${known.join(", ")}.`,
    );
  }
  for (const glob of given.allow ?? []) await requireMatch(engine, glob);

  const all = { ...given, expiresAt: typeof expires === "string" ? expiryOf(expires) : expires };
  return Object.fromEntries(
    Object.entries(all).flatMap(([name, value]) => (value === undefined ? [] : [[name, value ?? undefined]])),
  );
}

/** A glob that matches nothing is probably a typo, which would only show later as a missing permission. */
async function requireMatch(engine: Engine, glob: string): Promise<void> {
  // Workflows and bridged tools are not in any provider's static list of operations.
  if (/^(stack|mcp)\./.test(glob)) return;
  const providers = await Promise.all(engine.providers.map((entry) => entry.load()));
  const ids = providers.flatMap(({ operations }) => operations.map(({ id }) => id));
  if (ids.some((id) => isOnAllowList({ capability: "read", allow: [glob] }, id))) return;
  throw new Problem(
    "invalid_arguments",
    `No operation matches "${glob}".${didYouMean(glob, ids)} Write globs such as coolify.list_*.`,
  );
}

function expiryOf(text: string): number {
  const age = parseAge(text);
  const time = age === undefined ? parseDate(text)?.getTime() : Date.now() + age;
  if (time !== undefined && time > Date.now()) return time;
  throw new Problem(
    "invalid_arguments",
    "The expiry must be a duration such as 12h or 30d, or a future date such as 2030-01-31.",
  );
}

/** Warns if no connection allows what the key does: a key's settings only restrict, and grant nothing. */
function warningAbout(engine: Engine, key: Key): string | undefined {
  const caller = { id: "", person: false, permissions: key };
  const connections = engine.connectionsFor(caller);
  if (connections.length === 0) return undefined;
  if (!connections.some((connection) => allows(engine.capability(connection, caller), key.capability))) {
    return `With the current settings, no connection allows "${key.capability}": the server needs STACKHAND_CAPABILITY too.`;
  }
  const canSpend = connections.some(({ spendLimit }) => spendLimit > 0);
  return key.spendLimit && !canSpend
    ? 'No connection has a "spendLimit", so every billed change still needs a plan.'
    : undefined;
}
