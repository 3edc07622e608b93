import * as z from "zod";
import { jsonObject } from "../../../provider-api/stored.ts";
import { ROW, resourceType } from "../api/resource-types.ts";
import { caddyServer } from "../api/servers.ts";
import { syncReport } from "./sync.ts";

const state = z.object({
  /** With `keep` the row is already as requested, and the write only checks that Caddy has it. */
  action: z.enum(["create", "update", "keep", "delete"]),
  /** The row's type. This is a copy, so compare its `kind` and not the object. */
  family: resourceType,
  /** The row's server. */
  place: caddyServer,
  before: ROW.optional(),
  changes: jsonObject,
  /** The change affects Caddy's config, unlike a change to notes or tags. */
  needsSync: z.boolean(),
  /** The backends in Caddy's running config before the write, if they could be read. */
  loaded: z.array(z.string()).optional(),
  /** For a create: the ids of the rows that existed before. */
  takenIds: z.array(z.number()).optional(),
  /** Set for a server's only row: whether this version of CaddyUI syncs after deleting it. */
  lastRow: z.enum(["synced", "left_running", "unknown"]).optional(),
});
export type RowChange = z.output<typeof state>;

const receipt = z.object({
  id: z.number().optional(),
  sync: syncReport.optional(),
  /** Why `sync` is missing. */
  unreported: z.string().optional(),
  /** The row as it was first read back. An undo compares with it to detect drift. */
  left: ROW.optional(),
});
export type Receipt = z.output<typeof receipt>;

/** The stored schemas of every write to a row. */
export const storedRowWrite = { state, receipt };
