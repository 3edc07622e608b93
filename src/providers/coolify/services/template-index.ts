import MiniSearch from "minisearch";
import { stemmer } from "stemmer";
// Derived by `npm run catalog:templates` from Coolify's repository: Apache-2.0, copyright Andras Bacsai.
import rows from "./templates.json" with { type: "json" };

/** Words that describe every template, or only join others. */
const FILLER = new Set(
  "a an and app for host hosted in like my of on one click open self server service source the to tool web with".split(
    " ",
  ),
);

const templates = rows.map(([type = "", category = "", tags = ""]) => ({ type, category, tags }));
const byType = new Map(templates.map((template) => [template.type, template]));

const index = new MiniSearch({
  idField: "type",
  fields: ["product", "category", "tags"],
  processTerm: (term) => (FILLER.has(term.toLowerCase()) ? null : stemmer(term)),
  searchOptions: {
    boost: { product: 3, category: 2 },
    prefix: (term) => term.length > 3,
    fuzzy: (term) => term.length > 5 && 1,
  },
});
// The database in a name such as `wordpress-with-mysql` does not say what the template is for.
index.addAll(templates.map((each) => ({ ...each, product: each.type.replace(/-with(out)?-.*/, "") })));

/** The templates that match any of the words, best first. */
export function searchTemplates(query: string) {
  const named = templates.filter(({ type }) => lettersOf(type) === lettersOf(query));
  return [...new Set([...named, ...index.search(query).flatMap(({ id }) => byType.get(id) ?? [])])];
}

function lettersOf(text: string): string {
  return text.toLowerCase().replace(/[^a-z0-9]/g, "");
}
