/** Defaults for nullable columns, typed so that a row's type can be inferred from its defaults. */
export const noText = null as string | null;
export const noNumber = null as number | null;

export function timestamp(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, -4)}000000Z`;
}

/** Columns that Laravel does not cast come as the database prints them. */
export function sqlTimestamp(ms: number): string {
  return new Date(ms).toISOString().slice(0, 19).replace("T", " ");
}

export function timestamps(ms: number) {
  const at = timestamp(ms);
  return { created_at: at, updated_at: at };
}

/** The default of `last_online_at`: the moment at which the instance got that column. */
export const NEVER_ONLINE = "2024-11-02 21:32:14";

export const LIMIT_COLUMNS = {
  limits_memory: "0",
  limits_memory_swap: "0",
  limits_memory_swappiness: 60,
  limits_memory_reservation: "0",
  limits_cpus: "0",
  limits_cpuset: noText,
  limits_cpu_shares: 1024,
};

export const RESTART_COLUMNS = { restart_count: 0, last_restart_at: noText, last_restart_type: noText };

/** Changes a row as a save does, moving `updated_at`. */
export function save<Row extends { updated_at: string }>(
  { jobs }: { jobs: { now: number } },
  row: Row,
  changes: Partial<NoInfer<Row>>,
): Row {
  return Object.assign(row, changes, { updated_at: timestamp(jobs.now) });
}
