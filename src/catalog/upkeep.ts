import type { PriceItem } from "../core/price.ts";
import type { NextCall } from "../core/result.ts";
import type { Context } from "./context.ts";
import type { Resource } from "./resource.ts";

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

/** A provider's list prices. */
export interface Tariff {
  currency: string;
  /** A resource's lines of the bill, or for each unknown one the reason. What is free has none. */
  of(resource: Resource): (PriceItem | string)[];
}

export interface BackupState {
  state: "failing" | "stale" | "none" | "unknown" | "ok";
  /** A whole sentence. */
  detail: string;
  fix?: NextCall;
}

/** What the reports ask about one kind of resource. */
export interface Upkeep {
  /** Why it serves no purpose, by its listed state. */
  idle?(resource: Resource, context: Context): string | undefined | Promise<string | undefined>;
  /** The operation that deletes it. */
  removal?: string;
  /** It is deleted with the resource that it links to. */
  goesWithOwner?(resource: Resource): boolean;
  backups?: {
    /** The read operation that this stands for, so that `allow` and `deny` bind it. */
    operation: string;
    /** It makes a request for each resource. */
    costly?: boolean;
    /** Nothing, for a resource that holds no data of its own. */
    read(context: Context, resource: Resource): Promise<BackupState | undefined>;
  };
}

export function ageOf(time: unknown): number {
  return Date.now() - Date.parse(String(time));
}

export function describeAge(ms: number): string {
  return ms < 2 * DAY_MS ? `${Math.floor(ms / HOUR_MS)} h` : `${Math.floor(ms / DAY_MS)} days`;
}

/** Backups are stale once a whole run was missed. `times` are those of the good ones. */
export function judgeBackups(times: unknown[], periodMs: number, fix: NextCall): BackupState {
  const ages = times.map(ageOf).filter(Number.isFinite);
  if (ages.length === 0)
    return { state: "none", detail: "Backups are scheduled, but there is none yet.", fix };
  const age = ages.reduce((newest, each) => Math.min(newest, each));
  const detail = `The last good backup is ${describeAge(age)} old.`;
  return age > 2 * periodMs ? { state: "stale", detail, fix } : { state: "ok", detail };
}
