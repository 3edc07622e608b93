import { expect, test } from "vitest";
import { diffFields, includesValue } from "./compare.ts";
import { describeDrift, judgeReadBack, toCheck } from "./read-back.ts";

const write = { before: { name: "a", size: 1 }, wanted: { name: "b", size: 2 } };

test.each([
  [{ name: "b", size: 2, other: true }, "confirmed", []],
  [{ name: "a", size: 1 }, "untouched", ["name", "size"]],
  [{ name: "b", size: 1 }, "mismatch", ["size"]],
  [{ name: "c", size: 2 }, "mismatch", ["name"]],
  [{}, "mismatch", ["name", "size"]],
])("reading back %j is %s", (current, status, differing) => {
  expect(judgeReadBack(current, write)).toEqual({ status, differing });
});

test("a provider's own equality decides the diff, the read-back and drift alike", () => {
  const isEqual = (actual, expected) => String(actual) === String(expected);
  const current = { name: "b", size: "2" };
  expect(diffFields(current, write.wanted)).toEqual([{ field: "size", before: "2", after: 2 }]);
  expect(diffFields(current, write.wanted, isEqual)).toEqual([]);
  expect(judgeReadBack(current, { ...write, isEqual }).status).toBe("confirmed");
  expect(describeDrift("volume", current, write.wanted, isEqual)).toBeUndefined();
});

test("messages name fields and never values, which may be secret", () => {
  const current = { name: "hunter2", size: 2 };
  const messages = [
    toCheck("volume", judgeReadBack(current, write), "acknowledged").message,
    describeDrift("volume", current, write.wanted),
  ];
  for (const message of messages)
    expect([message.includes("name"), message.includes("hunter2")]).toEqual([true, false]);
});

test("a resource that is gone has drifted", () => {
  expect(describeDrift("volume", undefined, {})).toBe("The volume no longer exists.");
});

test.each([
  [{ a: 1, b: 2 }, { a: 1 }, true],
  [{ a: 1 }, { a: 1, b: null }, true],
  [[{ a: 1, b: 2 }], [{ a: 1 }], true],
  [[1, 2], [1], false],
  [{ a: 1 }, { a: "1" }, false],
])("%j includes %j: %s", (actual, expected, result) => {
  expect(includesValue(actual, expected)).toBe(result);
});
