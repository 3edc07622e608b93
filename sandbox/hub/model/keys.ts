import type { World } from "./world.ts";

export type Capability = "read" | "write" | "full";

/** Who made the key: a person in the dashboard, the command line, or the Hub for an installed app. */
export type Role = "owner" | "admin" | "member" | "cli" | "managed";

export interface Key {
  raw: string;
  name: string;
  capability: Capability;
  role: Role;
  scopes: string[];
  /** For a managed key: its app, with which it dies. */
  ownerAppUrn: string | null;
  /** URNs for which the key's maker has no grant. */
  deniedApps: string[];
  expiresAt: string | null;
  lastUsedAt: string | null;
}

export type KeyInit = Partial<Omit<Key, "raw">>;

const RANK: Record<Capability, number> = { read: 0, write: 1, full: 2 };

export function covers(held: Capability, needed: Capability): boolean {
  return RANK[held] >= RANK[needed];
}

export function isAdminKey({ role }: Key): boolean {
  return role === "owner" || role === "admin";
}

/** An app's own key, used on another app without `full`. */
export function isLimitedNeighbour(key: Key, urn: string): boolean {
  return key.role === "managed" && key.ownerAppUrn !== urn && key.capability !== "full";
}

export function addKey({ state, random }: World, init: KeyInit = {}): string {
  const raw = random.hex(64);
  state.keys.push({
    raw,
    name: `key ${state.keys.length + 1}`,
    capability: "write",
    role: init.ownerAppUrn ? "managed" : "owner",
    scopes: ["mcp"],
    ownerAppUrn: null,
    deniedApps: [],
    expiresAt: null,
    lastUsedAt: null,
    ...init,
  });
  return raw;
}

export function usableKey({ state, scheduler }: World, raw: string): Key | undefined {
  const key = state.keys.find((candidate) => candidate.raw === raw);
  if (!key?.scopes.includes("mcp")) return undefined;
  // An expiry that does not parse compares false, so it counts as past.
  return key.expiresAt === null || Date.parse(key.expiresAt) > scheduler.now ? key : undefined;
}
