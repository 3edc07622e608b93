export interface Reported {
  status?: string | null;
  server_status?: boolean | null;
}

export const STALE_STATUS =
  "Coolify cannot reach the server of this resource, so its status is only the last one seen. Check that server first.";

export function stateOf({ status }: Reported): string {
  return status?.split(":")[0] || "unknown";
}

export function isStale(row: Reported): boolean {
  return row.server_status === false;
}

/** The status to show. Coolify also calls every stopped workload unhealthy, which is misleading. */
export function statusOf(row: Reported): string {
  const state = stateOf(row);
  const health = row.status?.split(":")[1];
  if (isStale(row)) return `${state}:stale`;
  return health && state !== "exited" ? `${state}:${health}` : state;
}

/** A workload without a health check has the health `unknown`, and counts as up if it runs. */
export function isUp(row: Reported): boolean {
  return ["running", "running:healthy", "running:unknown"].includes(statusOf(row));
}
