import type { Change, ChangeRecord } from "./change.ts";
import type { ChangeRow } from "./tables.ts";

export function toRow(change: Change): ChangeRow {
  const {
    id,
    caller,
    createdAt,
    requestId,
    requestHash,
    phase,
    runner,
    leaseUntil,
    version,
    undoneBy,
    ...record
  } = change;
  return {
    id,
    caller,
    created_at: createdAt,
    request_id: requestId ?? null,
    request_hash: requestHash ?? null,
    phase,
    runner: runner ?? null,
    lease_until: leaseUntil,
    version,
    undone_by: undoneBy ?? null,
    footprint: footprintOf(change),
    record: JSON.stringify(record),
  };
}

function footprintOf({ steps }: Change): string {
  const touches = new Set(steps.map(({ connection, operation }) => JSON.stringify([connection, operation])));
  return `[${[...touches].sort().join()}]`;
}

export function fromRow(row: ChangeRow): Change {
  const record: ChangeRecord = JSON.parse(row.record);
  return {
    ...record,
    id: row.id,
    caller: row.caller,
    createdAt: row.created_at,
    requestId: row.request_id ?? undefined,
    requestHash: row.request_hash ?? undefined,
    phase: row.phase,
    runner: row.runner ?? undefined,
    leaseUntil: row.lease_until,
    version: row.version,
    undoneBy: row.undone_by ?? undefined,
  };
}
