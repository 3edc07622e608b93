import { afterAll, afterEach, expect, vi } from "vitest";
import { refusedAddresses } from "./loopback-guard.mjs";
import { checkStoredSteps } from "./stored-steps.ts";

// Hooks for all tests belong in this file, which runs for each test file. Other modules run once for each worker.

afterAll(() => {
  // The worker goes on with another file.
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

afterEach(checkStoredSteps);

afterEach(() => {
  expect(refusedAddresses.splice(0), "connections that would have left loopback").toEqual([]);
});
