// Derives the index of Coolify's one-click services from templates/service-templates-latest.json in its repository.
import { readFileSync, writeFileSync } from "node:fs";

const INDEX = "src/providers/coolify/services/templates.json";
const SIMULATOR_TYPES = "sandbox/coolify/model/service-types.json";

function readTemplates(path) {
  try {
    const templates = Object.entries(JSON.parse(readFileSync(path, "utf8")));
    if (templates.length === 0 || templates.some(([, { compose }]) => !compose))
      throw new Error("it holds no templates");
    return templates.sort(([one], [other]) => (one < other ? -1 : 1));
  } catch (error) {
    console.error(
      `Name Coolify's service-templates-latest.json (${error.message}): npm run catalog:templates -- <file>`,
    );
    process.exit(2);
  }
}

/** Only facts are kept, and no description or compose file. */
function toLine([type, { category, tags }]) {
  const words = [...new Set((tags ?? []).map((tag) => tag.toLowerCase()))];
  return JSON.stringify([type, category?.toLowerCase() ?? "", words.join(", ")]);
}

const templates = readTemplates(process.argv[2]);
// One template a line, so that a refresh is a small diff.
writeFileSync(INDEX, `[\n${templates.map(toLine).join(",\n")}\n]\n`);
writeFileSync(SIMULATOR_TYPES, `${JSON.stringify(templates.map(([type]) => type))}\n`);
console.log(`${INDEX}: ${templates.length} templates.`);
