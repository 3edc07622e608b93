import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { checkRequests, hasOperation, type SpecCorrections } from "./spec-check.ts";

const folder = mkdtempSync(join(tmpdir(), "spec-check-"));
const file = join(folder, "spec.json");
afterAll(() => rmSync(folder, { recursive: true }));

const post = {
  parameters: [{ name: "take", in: "query", schema: { type: "integer" } }],
  requestBody: {
    content: { "application/json": { schema: { allOf: [{ $ref: "#/components/schemas/Pet" }] } } },
  },
};
const Pet = {
  required: ["name"],
  properties: {
    name: { type: "string" },
    size: { type: "string", enum: ["s", "l"] },
    toys: { type: "array", items: { properties: { age: { type: ["integer", "null"] } } } },
  },
};
writeFileSync(file, JSON.stringify({ paths: { "/pets/{id}": { post } }, components: { schemas: { Pet } } }));

function check(query: Record<string, string>, body: unknown, corrections?: SpecCorrections) {
  const request = { method: "POST", path: "/prefix/v1/pets/7", query, body };
  return checkRequests(file, [request], { basePath: "/v1", ...corrections }).map(
    (text) => text.split(": ")[1],
  );
}

it("passes a request that fits", () => {
  expect(check({ take: "3" }, { name: "Rex", size: "s" })).toEqual([]);
});

it("names everything that does not", () => {
  expect(check({ take: "x", page: "1" }, { size: "m", age: 3 })).toEqual([
    "query parameter take should be integer, not string",
    "query parameter page is unknown",
    "body field name is required",
    "body field size should be one of s, l",
    "body field age is unknown",
  ]);
  expect(check({}, { name: null })).toEqual(["body field name should be string, not null"]);
});

it("looks inside body fields when asked to", () => {
  const body = { name: "Rex", toys: [{ age: null }, { age: "old", colour: "red" }] };
  expect(check({}, body)).toEqual([]);
  expect(check({}, body, { nested: true })).toEqual([
    "in toys, field age should be integer or null, not string",
    "in toys, field colour is unknown",
  ]);
});

it("applies corrections", () => {
  const operations = {
    "POST /pets/{id}": { body: { tag: { type: "string" } }, oneRequired: ["name", "tag"] },
  };
  expect(check({}, { tag: "a" }, { operations })).toEqual([]);
  expect(check({}, {}, { operations })).toEqual(["one of the body fields name, tag is required"]);
  expect(check({}, {}, { operations: { "POST /pets/{id}": { absent: true } } })).toEqual([
    "no such operation",
  ]);
});

it("knows which operations exist, whatever the placeholders are called", () => {
  expect(hasOperation(file, "post", "/pets/{uuid}")).toBe(true);
  expect(hasOperation(file, "GET", "/pets/{id}")).toBe(false);
  expect(hasOperation(file, "GET", "/pets", { operations: { "GET /pets": {} } })).toBe(true);
});
