import { expect, test } from "vitest";
import { exampledns } from "../../examples/providers/exampledns/entry.ts";
import { exampleproxy } from "../../examples/providers/exampleproxy/entry.ts";
import { schemaOf } from "../../src/provider-api/schema.ts";
import { providers } from "../../src/providers/registry.ts";

const NOTICE = "// Generated from the operations' schemas by `npm run reference`. Do not edit.";

/** A JSON Schema as a TypeScript type. */
function typeOf(schema) {
  const union = (types) => [...new Set(types)].join(" | ");
  const variants = schema.anyOf ?? schema.oneOf;
  if (variants) return union(variants.map(typeOf));
  if (schema.enum || "const" in schema) return union((schema.enum ?? [schema.const]).map(JSON.stringify));
  if (Array.isArray(schema.type)) return union(schema.type.map((type) => typeOf({ ...schema, type })));
  if (schema.type === "array") return `Array<${typeOf(schema.items ?? {})}>`;
  if (schema.type === "object") return objectTypeOf(schema);
  return schema.type === "integer" ? "number" : (schema.type ?? "unknown");
}

function objectTypeOf({ properties = {}, required = [], additionalProperties = true }) {
  const members = Object.entries(properties).map(([name, schema]) => {
    const key = /^[a-z_]\w*$/i.test(name) ? name : JSON.stringify(name);
    return `${key}${required.includes(name) ? "" : "?"}: ${typeOf(schema)}`;
  });
  if (members.length > 0) return `{ ${members.join("; ")} }`;
  return `Record<string, ${additionalProperties ? typeOf(Object(additionalProperties)) : "never"}>`;
}

const targets = [
  ...providers.map((entry) => [entry.name, entry, "src", "../../provider-api/call.ts"]),
  ...[exampledns, exampleproxy].map((entry) => [
    entry.name,
    entry,
    "examples",
    "../../../src/provider-api/call.ts",
  ]),
].filter(([, entry]) => !entry.bridges);

test.each(targets)("the argument types of %s are current", async (name, entry, folder, module) => {
  const { operations } = await entry.load();
  const lines = [
    NOTICE,
    "export {};",
    "",
    `declare module "${module}" {`,
    "  interface OperationArgs {",
    ...operations.map(({ id, args }) => `    "${id}": ${typeOf(schemaOf(args))};`).sort(),
    "  }",
    "}",
    "",
  ];
  await expect(lines.join("\n")).toMatchFileSnapshot(`../../${folder}/providers/${name}/operation-args.d.ts`);
});
