/** It turns back at `most` levels, so neither a deep value nor one that holds itself can exhaust the stack. */
export function isDeeperThan(value: unknown, most: number): boolean {
  if (most < 0) return true;
  if (typeof value !== "object" || value === null) return false;
  return Object.values(value).some((item) => isDeeperThan(item, most - 1));
}
