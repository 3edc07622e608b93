import type { JsonObject } from "../../../core/result.ts";
import type { ResourceType, Row } from "../api/resource-types.ts";
import type { Place } from "../api/servers.ts";
import type { SyncReport } from "./sync.ts";

/** What every write of a row keeps in the journal. */
export interface RowChange {
  /** `keep`: the row is already as asked, and only whether Caddy has it is open. */
  action: "create" | "update" | "keep" | "delete";
  family: ResourceType;
  place: Place;
  before?: Row;
  changes: JsonObject;
  /** Whether Caddy has to learn of it. */
  needsSync: boolean;
  /** Caddy's upstreams before the write, where they could be read. */
  loaded?: string[];
  /** For a create: the ids that the new row cannot have. */
  takenIds?: number[];
  /** Set if it is the server's only row: whether this version would sync after deleting it. */
  lastRow?: "synced" | "left_running" | "unknown";
}

export interface Receipt {
  id?: number;
  sync?: SyncReport;
  /** Why there is no report of the sync. */
  unreported?: string;
  /** The row as it was first read back, by which an undo tells later edits. */
  left?: Row;
}
