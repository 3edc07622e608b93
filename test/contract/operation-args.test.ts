import { expect, test } from "vitest";
import { schemaOf } from "../../src/provider-api/schema.ts";
import { operations } from "./surface.ts";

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

const providerOf = ({ id }) => id.split(".")[0];
const providers = [...new Set(operations.map(providerOf))].filter((name) => name !== "stack");

test.each(providers)("the argument types of %s are current", async (provider) => {
  const entries = operations
    .filter((operation) => providerOf(operation) === provider)
    .map(({ id, args }) => `    "${id}": ${typeOf(schemaOf(args))};`);
  const lines = [
    NOTICE,
    "export {};",
    "",
    'declare module "../../provider-api/call.ts" {',
    "  interface OperationArgs {",
    ...entries.sort(),
    "  }",
    "}",
    "",
  ];
  await expect(lines.join("\n")).toMatchFileSnapshot(`../../src/providers/${provider}/operation-args.d.ts`);
});
