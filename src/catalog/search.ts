import MiniSearch from "minisearch";
import type { Operation } from "./operation.ts";
import type { Provider } from "./provider.ts";

const FILLER_WORDS = new Set(
  "a an and by for from how i in is it its me my of on or the to what with".split(" "),
);

const indexes = new Map<string, MiniSearch<Operation>>();

/** The operations that fit a query, best first. */
export function searchOperations(providers: Map<string, Provider>, query: string): Operation[] {
  const operations = [...providers.values()].flatMap((provider) => provider.operations);
  const key = [...providers.keys()].join();
  const index = indexes.get(key) ?? buildIndex(operations);
  indexes.set(key, index);
  const byId = new Map(operations.map((operation) => [operation.id, operation]));
  return index.search(query).flatMap(({ id }) => byId.get(id) ?? []);
}

function buildIndex(operations: Operation[]): MiniSearch<Operation> {
  const index = new MiniSearch<Operation>({
    fields: ["id", "summary", "keywords"],
    processTerm: (term) => (FILLER_WORDS.has(term.toLowerCase()) ? null : singular(term.toLowerCase())),
    searchOptions: {
      boost: { id: 3, keywords: 2 },
      prefix: (term) => term.length >= 3,
      fuzzy: (term) => (term.length >= 5 ? 0.2 : false),
    },
  });
  index.addAll(operations);
  return index;
}

function singular(word: string): string {
  return word.replace(/ies$/, "y").replace(/(?<=\w\w[^su])s$/, "");
}
