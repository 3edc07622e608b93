import MiniSearch from "minisearch";
import type { Described } from "./operation.ts";
import { searchTerm } from "./words.ts";

const MOST_INDEXES = 8;

const indexes = new Map<string, MiniSearch<Described>>();

/** The operations that fit a query, best first. */
export function searchOperations<Entry extends Described>(operations: Entry[], query: string): Entry[] {
  const byId = new Map(operations.map((operation) => [operation.id, operation]));
  const key = [...byId.keys()].join();
  const index = indexes.get(key) ?? buildIndex([...byId.values()]);
  if (indexes.size >= MOST_INDEXES) indexes.clear();
  indexes.set(key, index);
  return index.search(query).flatMap(({ id }) => byId.get(id) ?? []);
}

function buildIndex(operations: Described[]): MiniSearch<Described> {
  const index = new MiniSearch<Described>({
    fields: ["id", "summary", "keywords"],
    processTerm: searchTerm,
    searchOptions: {
      boost: { id: 3, keywords: 2 },
      prefix: (term) => term.length >= 3,
      fuzzy: (term) => (term.length >= 5 ? 0.2 : false),
    },
  });
  index.addAll(operations);
  return index;
}
