import { expect, test } from "vitest";
import * as z from "zod";
import { schemaOf } from "../../provider-api/schema.ts";
import { providers } from "../../providers/registry.ts";
import { argumentsOf, formFieldsOf } from "./form-fields.ts";

const fields = formFieldsOf(
  schemaOf(
    z.strictObject({
      name: z.string(),
      size: z.int().nullish(),
      keep: z.boolean().default(true),
      kind: z.enum(["a", "b"]).optional(),
      keys: z.array(z.string()).optional(),
      net: z.strictObject({ ipv4: z.boolean() }).optional(),
      labels: z.record(z.string(), z.string()).optional(),
    }),
  ),
);
const filled = (texts) => argumentsOf(fields, (name) => texts[name] ?? "");

test("each argument gets the control that fits, and is required only if a call needs it", () => {
  expect(fields.map(({ name, control, required }) => [name, control, required])).toEqual([
    ["name", "text", true],
    ["size", "number", false],
    ["keep", "choice", false],
    ["kind", "choice", false],
    ["keys", "lines", false],
    ["net.ipv4", "choice", false],
    ["labels", "json", false],
  ]);
});

test("values keep their types, and empty fields are left out", () => {
  const texts = { name: "007", size: "0", keep: "false", keys: "a\r\n\n b ", "net.ipv4": "true" };
  expect(filled(texts)).toEqual({ name: "007", size: 0, keep: false, keys: ["a", "b"], net: { ipv4: true } });
});

test("broken JSON names its field", () => {
  expect(() => filled({ labels: "{env: prod}" })).toThrow(/^labels must be JSON/);
});

test.each([
  { additionalProperties: { type: "string" } },
  { oneOf: [{ properties: { a: { type: "string" } } }, { properties: { b: { type: "string" } } }] },
  { properties: { b: { type: "string" } }, allOf: [{ $ref: "#/$defs/more" }] },
])("arguments that %j does not list are given as one object", (schema) => {
  const whole = formFieldsOf({ type: "object", ...schema });
  expect(argumentsOf(whole, () => '{"a": "x"}')).toEqual({ a: "x" });
  expect(() => argumentsOf(whole, () => "[1]")).toThrow("must be a JSON object");
});

test("a name with a dot is not taken for a nested one, and a string or null takes text", () => {
  const a = { type: "object", additionalProperties: false, properties: { b: { type: "integer" } } };
  const odd = formFieldsOf({ properties: { a, "a.b": { oneOf: [{ type: "string" }, { type: "null" }] } } });
  const texts = { "a.b": "1", '"a.b"': "two" };
  expect(argumentsOf(odd, (name) => texts[name])).toEqual({ a: { b: 1 }, "a.b": "two" });
});

test("every argument of every operation can be given", async () => {
  const operations = (await Promise.all(providers.map((entry) => entry.load()))).flatMap(
    (each) => each.operations,
  );
  expect(operations.length).toBeGreaterThan(700);
  for (const { id, args } of operations) {
    const schema = schemaOf(args);
    const asked = new Set(formFieldsOf(schema).map(({ path }) => path[0]));
    expect([id, [...asked]]).toEqual([id, Object.keys(schema.properties ?? {})]);
  }
});
