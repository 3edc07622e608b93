import type { ProviderEntry } from "./provider.ts";

/** Every operation of every provider, configured or not. */
export async function listOperations(entries: readonly ProviderEntry[]) {
  const lists = await Promise.all(
    entries.map(async (entry) =>
      (await entry.load()).operations.map((operation) => ({
        id: operation.id,
        provider: entry.name,
        effect: operation.effect,
        billed: operation.effect !== "read" && operation.billed === true,
        method: operation.method,
        path: operation.path,
        summary: operation.summary,
      })),
    ),
  );
  return lists.flat();
}
