/** Stops descending at `max` levels, so a deep or circular value cannot overflow the stack. */
export function isDeeperThan(value: unknown, max: number): boolean {
  if (max < 0) return true;
  if (typeof value !== "object" || value === null) return false;
  return Object.values(value).some((item) => isDeeperThan(item, max - 1));
}
