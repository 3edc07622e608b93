import fc from "fast-check";
import { expect, test } from "vitest";
import { Redactor } from "../../redact/redactor.ts";
import { AIM_BYTES, fitResult, MAX_BYTES, sizeOf } from "./fit-result.ts";

function pagesOf(data, paging = {}) {
  const fit = (cursor) =>
    fitResult({ outcome: "ok", data }, new Redactor(), { query: "q", cursor, ...paging });
  const pages = [fit()];
  while (pages.at(-1).cursor) pages.push(fit(pages.at(-1).cursor));
  return pages;
}

test("a list comes in pages below the aim that add up to the whole", () => {
  const rows = Array.from({ length: 3000 }, (_, index) => [index, `näme ${index}`]);
  const pages = pagesOf({ columns: ["id", "name"], rows });
  expect(pages.flatMap(({ data }) => data.rows)).toEqual(rows);
  expect(Math.max(...pages.map(sizeOf))).toBeLessThan(AIM_BYTES);
  expect(pages[0]).toMatchObject({ total: 3000, message: expect.stringContaining("Cut") });
});

test("an object is paged by the list that makes it large", () => {
  const items = Array.from({ length: 5000 }, (_, index) => `item ${index}`);
  const pages = pagesOf({ name: "whole", items });
  expect(pages.flatMap(({ data }) => data.items)).toEqual(items);
  expect(pages.every(({ data }) => data.name === "whole")).toBe(true);
});

test("an object with several large lists is paged through each in turn", () => {
  const rows = Array.from({ length: 2000 }, (_, index) => [`row ${index}`]);
  const pages = pagesOf({ first: { columns: ["name"], rows }, second: rows });
  expect(pages.flatMap(({ data }) => data.first.rows)).toEqual(rows);
  expect(pages.flatMap(({ data }) => data.second)).toEqual(rows);
  expect(Math.max(...pages.map(sizeOf))).toBeLessThan(AIM_BYTES);
  expect(pages.length).toBeLessThan(15);
});

test("whatever the data, no result passes the limit and nothing is lost", () => {
  const text = fc
    .tuple(fc.constantFrom("a ", '"', "\u0001", "€", "😀"), fc.nat(12_000))
    .map(([unit, count]) => unit.repeat(count));
  fc.assert(
    fc.property(fc.array(text, { maxLength: 4 }), fc.boolean(), (items, generous) => {
      const pages = pagesOf(items, { generous });
      expect(Math.max(...pages.map(sizeOf))).toBeLessThanOrEqual(MAX_BYTES);
      const joined = pages
        .map(({ data }) => data.json_part ?? data.map((item) => JSON.stringify(item)).join(""))
        .join("");
      expect(joined).toBe(items.map((item) => JSON.stringify(item)).join(""));
    }),
    { seed: 7, numRuns: 60 },
  );
});

test("a huge message, next call or list of failures cannot pass the limit either", () => {
  const long = "€".repeat(50_000);
  const result = fitResult(
    {
      outcome: "failed",
      message: long,
      data: { long },
      next: [{ tool: "find", args: { query: long } }],
      unchecked: Array(500).fill({ source: "a", message: long }),
    },
    new Redactor(),
    {},
  );
  expect(sizeOf(result)).toBeLessThanOrEqual(MAX_BYTES);
  expect(result.unchecked.at(-1).source).toMatch(/^\d+ more$/);
});

test("a cursor from another query is refused", () => {
  const [{ cursor }] = pagesOf([1, 2], { limit: 1 });
  expect(() =>
    fitResult({ outcome: "ok", data: [1, 2] }, new Redactor(), { query: "other", cursor }),
  ).toThrow(/cursor/);
});

test("a result that left nothing unchecked has no such key", () => {
  expect(fitResult({ outcome: "ok", unchecked: [] }, new Redactor(), {}).unchecked).toBeUndefined();
});
