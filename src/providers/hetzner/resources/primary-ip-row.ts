import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import type { Obstacle } from "../../../provider-api/write.ts";
import { displayName } from "../api/display-names.ts";
import {
  type BaseRow,
  baseRow,
  linksTo,
  listRows,
  namedRow,
  type ResourceType,
  readRow,
} from "../api/resource-type.ts";
import { pointers } from "../builders/common-edits.ts";
import { blockUntil } from "../builders/obstacles.ts";
import { relativeCall } from "../builders/relative-call.ts";
import { loadBalancers } from "./network-rows.ts";

export const addressRow = baseRow.extend({ ip: z.string(), type: z.string(), dns_ptr: pointers.nullish() });
export const ADDRESS_COLUMNS = ["name", "status", "addresses", "location"];

const shape = addressRow.extend({
  assignee_id: z.int().nullish(),
  assignee_type: z.string().nullish(),
  auto_delete: z.boolean(),
  location: namedRow,
});
export type PrimaryIp = z.output<typeof shape>;

/** The assignee comes with its kind, since a server and a load balancer can have the same id. */
export function assigneeOf({
  assignee_id,
  assignee_type,
}: PrimaryIp): { kind: string; id: string } | undefined {
  return assignee_id ? { kind: assignee_type ?? "server", id: String(assignee_id) } : undefined;
}

export const primaryIps: ResourceType<PrimaryIp> = {
  kind: "primary_ip",
  noun: "primary IP",
  plural: "primary_ips",
  shape,
  columns: ADDRESS_COLUMNS,
  describe(row) {
    const assignee = assigneeOf(row);
    return {
      status: assignee ? "assigned" : "unassigned",
      addresses: [row.ip],
      links: assignee ? linksTo(assignee.kind, [assignee.id]) : [],
      details: { type: row.type, location: row.location.name, auto_delete: row.auto_delete },
    };
  },
};

export function blockIfAssigned(row: PrimaryIp, context: Context): Obstacle | undefined {
  const assignee = assigneeOf(row);
  if (!assignee) return undefined;
  const id = String(row.id);
  const state = `is assigned to ${context.ref(assignee.kind, assignee.id)}`;
  if (assignee.kind !== loadBalancers.kind)
    return blockUntil(context, primaryIps, { id, row }, state, relativeCall("unassign_primary_ip"));
  return {
    message: `The ${displayName(primaryIps, row, id)} ${state}, and a load balancer keeps its address until it is deleted.`,
  };
}

/** Blocks a create that names primary IPs which are already assigned. */
export async function blockIfAnyAssigned(context: Context, ids: (number | null | undefined)[]) {
  const rows = await Promise.all(ids.flatMap((id) => (id ? [readRow(context, primaryIps, String(id))] : [])));
  return rows.map((row) => blockIfAssigned(row, context)).find(Boolean);
}

/** Splits a server's or load balancer's primary IPs into those that its deletion releases and those that stay. */
export async function splitPrimaryIps(context: Context, { kind }: ResourceType, { id }: BaseRow) {
  const assigned = (await listRows(context, primaryIps)).filter(({ row }) => {
    const assignee = assigneeOf(row);
    return assignee?.kind === kind && assignee.id === String(id);
  });
  return {
    released: assigned.filter(({ row }) => row.auto_delete),
    kept: assigned.filter(({ row }) => !row.auto_delete),
  };
}
