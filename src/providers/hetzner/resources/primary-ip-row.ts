import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import type { Obstacle } from "../../../provider-api/write.ts";
import {
  type BaseRow,
  baseRow,
  linksTo,
  listRows,
  namedRow,
  type ResourceType,
  readRow,
} from "../api/resource-type.ts";
import { nameOf } from "../builders/definition.ts";
import { clearedBy } from "../builders/obstacles.ts";
import { pointers } from "../builders/shared.ts";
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

/** An id means something only with its kind: a server and a load balancer can have the same. */
export function holderOf({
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
    const holder = holderOf(row);
    return {
      status: holder ? "assigned" : "unassigned",
      addresses: [row.ip],
      links: holder ? linksTo(holder.kind, [holder.id]) : [],
      details: { type: row.type, location: row.location.name, auto_delete: row.auto_delete },
    };
  },
};

export function ifAssigned(row: PrimaryIp, context: Context): Obstacle | undefined {
  const holder = holderOf(row);
  if (!holder) return undefined;
  const id = String(row.id);
  const state = `is assigned to ${context.ref(holder.kind, holder.id)}`;
  if (holder.kind !== loadBalancers.kind)
    return clearedBy(context, primaryIps, { id, row }, state, ["unassign_primary_ip"]);
  return {
    message: `The ${nameOf(primaryIps, row, id)} ${state}, and a load balancer keeps its address until it is deleted.`,
  };
}

/** For an order that names addresses by their ids. */
export async function ifAnyAssigned(context: Context, ids: (number | null | undefined)[]) {
  const rows = await Promise.all(ids.flatMap((id) => (id ? [readRow(context, primaryIps, String(id))] : [])));
  return rows.map((row) => ifAssigned(row, context)).find(Boolean);
}

/** What becomes of the primary IPs of a server or a load balancer that is deleted. */
export async function fateOfAddresses(context: Context, { kind }: ResourceType, { id }: BaseRow) {
  const held = (await listRows(context, primaryIps)).filter(({ row }) => {
    const holder = holderOf(row);
    return holder?.kind === kind && holder.id === String(id);
  });
  return {
    givenUp: held.filter(({ row }) => row.auto_delete),
    kept: held.filter(({ row }) => !row.auto_delete),
  };
}
