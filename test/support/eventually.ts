import { vi } from "vitest";

/** Repeats `check` until it passes. `vi.waitFor` alone gives up after a second, which a busy machine can take. */
export function eventually(check) {
  return vi.waitFor(check, { timeout: 30_000 });
}
