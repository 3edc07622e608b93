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

export interface BackupState {
  state: "failing" | "stale" | "none" | "unknown" | "ok";
  /** A full sentence. */
  detail: string;
  fix?: NextCall;
}

/** How the `unused` and `backups` reports judge one kind of resource. */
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
}
