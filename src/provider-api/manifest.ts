import type { Effect } from "../core/capability.ts";
import type { OperationInfo } from "./operation.ts";
import type { ProviderEntry } from "./provider.ts";

type Entry = OperationInfo & { effect: Effect; billed?: boolean };

/** Every operation of every provider, configured or not, and the given `stack.*` operations. */
export async function listOperations(entries: readonly ProviderEntry[], stackOperations: Entry[] = []) {
  const lists = await Promise.all(
    entries.map(async (entry): Promise<Entry[]> => (await entry.load()).operations),
  );
  return [...lists.flat(), ...stackOperations].map(
    ({ id, effect, billed = false, method, path, summary }) => ({
      id,
      provider: id.slice(0, id.indexOf(".")),
      effect,
      billed,
      method,
      path,
      summary,
    }),
  );
}
