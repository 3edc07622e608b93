import type { Effect } from "../core/capability.ts";
import type { OperationInfo } from "./operation.ts";
import type { ProviderEntry } from "./provider.ts";

type Entry = OperationInfo & { effect: Effect; billed?: boolean };

/** Every operation of every provider, configured or not, and those over all of them. */
export async function listOperations(entries: readonly ProviderEntry[], overAll: Entry[] = []) {
  const lists = await Promise.all(
    entries.map(async (entry): Promise<Entry[]> => (await entry.load()).operations),
  );
  return [...lists.flat(), ...overAll].map(({ id, effect, billed = false, method, path, summary }) => ({
    id,
    provider: id.slice(0, id.indexOf(".")),
    effect,
    billed,
    method,
    path,
    summary,
  }));
}
