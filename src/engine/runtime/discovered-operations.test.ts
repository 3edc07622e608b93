import { expect, test } from "vitest";
import { ProviderProblem } from "../../core/problem.ts";
import { DiscoveredOperations } from "./discovered-operations.ts";
import { ReadTimeouts } from "./read-timeouts.ts";

test("a server that failed to list does not hold up later searches, and counts again once it is back", async () => {
  const listings = [];
  const discovered = new DiscoveredOperations(
    new ReadTimeouts("home", () => ({ answeredAt: 0, readyAt: 0 })),
    () => new Promise((resolve, reject) => listings.push({ resolve, reject })),
  );
  const down = new ProviderProblem("timeout", "It did not answer.");

  const first = discovered.readSoon();
  listings[0].reject(down);
  await expect(first).rejects.toBe(down);

  // The second listing stays open, and both searches answer without it.
  await expect(discovered.readSoon()).rejects.toBe(down);
  await expect(discovered.readSoon()).rejects.toBe(down);
  expect(listings).toHaveLength(2);

  listings[1].resolve({ operations: [] });
  await expect(discovered.readSoon()).resolves.toEqual({ operations: [] });
});
