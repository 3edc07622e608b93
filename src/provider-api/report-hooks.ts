import type { PriceItem } from "../core/price.ts";
import type { NextCall } from "../core/result.ts";
import type { OperationId } from "./call.ts";
import type { Context } from "./context.ts";
import type { Resource } from "./resource.ts";

/** A provider's list prices, for the cost report. */
export interface PriceList {
  currency: string;
  /** Returns a resource's lines on the bill, or none if it is free. A string says why a price is unknown. */
  of(resource: Resource): (PriceItem | string)[];
}

/** One series of backups of a resource. */
export interface BackupSchedule {
  id?: string;
  frequency: string;
  retention?: string;
  /** Where the backups are, in words. */
  kept: string;
  /** A backup would outlast the machine that it protects. */
  isOffMachine: boolean;
  /** When each good backup was made. */
  times: unknown[];
}

export interface BackupState {
  state: "failing" | "stale" | "none" | "unknown" | "ok";
  /** A full sentence. */
  detail: string;
  fix?: NextCall;
  schedules?: BackupSchedule[];
}

/** Bytes for a disk or memory, and cores for the CPU. A figure that the provider does not know is undefined. */
export interface Usage {
  total?: number;
  used?: number;
  /** A lower bound for `used`, such as what the containers use together. */
  atLeast?: number;
}

export const MEASURES = ["disk", "memory", "cpu"] as const;
export type Measure = (typeof MEASURES)[number];

/** Something that uses a part of a machine, in the units of `Usage`. */
export interface Consumer extends Partial<Record<Measure, number>> {
  type: "container" | "volume" | "image" | "build_cache";
  name?: string;
  /** The refs of the container itself, or of the containers that use the volume or image. */
  containers: string[];
}

/** What one provider knows of a machine's size and load. */
export interface Capacity extends Partial<Record<Measure, Usage>> {
  /** The provider's name for its size. */
  type?: string;
  /** The most cores that were in use in the last 7 days. */
  peakCpu?: number;
  consumers?: Consumer[];
  /** The disk space that `cleanup` would free. */
  reclaimable?: { bytes: number; cleanup: NextCall };
  /** Finds a call that shows what it takes to give the machine more of these. */
  resize?(short: Measure[]): Promise<NextCall | undefined>;
  /** Why a figure is missing, and how to get it, in a sentence each. */
  unknown?: string[];
}

/** How the `unused`, `backups` and `capacity` reports judge one kind of resource. */
export interface ReportHooks {
  /** Says why the resource is unused, if it is. */
  idle?(resource: Resource, context: Context): string | undefined | Promise<string | undefined>;
  /** The id of the operation that deletes the resource. */
  removal?: OperationId;
  /** Whether the resource is deleted along with the one that it links to. */
  deletedWithOwner?(resource: Resource): boolean;
  backups?: {
    /** The read operation that makes the same request, so that `allow` and `deny` apply. */
    operation: OperationId;
    /** `read` makes a request for each resource. */
    costly?: boolean;
    /** Returns nothing for a resource that stores no data. */
    read(context: Context, resource: Resource): Promise<BackupState | undefined>;
  };
  /** For a container host: its volumes, each linked to the containers that use it. */
  volumes?: { operation: OperationId; read(context: Context): Promise<Resource[]> };
  /** For a kind that is a machine. Its requests are checked against `allow` and `deny` by their routes. */
  capacity?(context: Context, resource: Resource): Promise<Capacity>;
}
