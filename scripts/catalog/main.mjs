import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { coolify } from "./coolify.mjs";
import { hetzner } from "./hetzner.mjs";
import { routesOf } from "./openapi.mjs";

const SOURCES = [coolify, hetzner];

const [mode, folder = process.env.STACKHAND_SPECS] = process.argv.slice(2);
const missing = SOURCES.flatMap(({ files }) => files).filter(
  ({ name }) => !folder || !existsSync(join(folder, name)),
);
if (missing.length > 0) {
  const names = missing.map(({ name }) => name).join(", ");
  console.error(`Name a folder that holds ${names}: npm run catalog:${mode} -- <folder>`);
  process.exit(2);
}

function readSpec(name) {
  const path = join(folder, name);
  try {
    return routesOf(JSON.parse(new TextDecoder().decode(readFileSync(path))));
  } catch (error) {
    console.error(`${path} is not an OpenAPI document in UTF-8 JSON (${error.message}). Download it again.`);
    process.exit(2);
  }
}

function extract({ files, keyOf, correct }) {
  const routes = {};
  for (const { name, surface } of files) {
    for (const [id, route] of Object.entries(readSpec(name)))
      routes[keyOf?.(route) ?? id] = { ...route, surface };
  }
  correct(routes);
  return routes;
}

function listDifferences(ours, theirs) {
  const parts = (route) => ({
    "method or path": [route.method, route.path],
    "required parameters": route.required,
    ...Object.fromEntries(
      Object.entries({ ...route.params, ...route.query, ...route.body }).map(([name, schema]) => [
        `"${name}"`,
        schema,
      ]),
    ),
  });
  return [...new Set([...Object.keys(ours), ...Object.keys(theirs)])].flatMap((id) => {
    if (!ours[id]) return `${id} is new: ${theirs[id].method} ${theirs[id].path}`;
    if (!theirs[id]) return `${id} is gone`;
    const [before, after] = [parts(ours[id]), parts(theirs[id])];
    const changed = Object.keys({ ...before, ...after }).filter(
      (part) => JSON.stringify(before[part]) !== JSON.stringify(after[part]),
    );
    return changed.length > 0 ? `${id} differs in ${changed.join(", ")}` : [];
  });
}

for (const source of SOURCES) {
  const path = `src/providers/${source.provider}/routes.json`;
  const routes = extract(source);
  if (mode === "extract") {
    // One route a line, so that a change in the provider's API is a small diff.
    const lines = Object.entries(routes).map(
      ([id, route]) => `${JSON.stringify(id)}: ${JSON.stringify(route)}`,
    );
    writeFileSync(path, `{\n${lines.join(",\n")}\n}\n`);
    console.log(`${path}: ${lines.length} routes.`);
    continue;
  }
  const differences = listDifferences(JSON.parse(readFileSync(path, "utf8")), routes);
  for (const line of differences) console.log(`${source.provider}: ${line}`);
  if (differences.length > 0) process.exitCode = 1;
  else console.log(`${source.provider}: all ${Object.keys(routes).length} routes match.`);
}
