import fc from "fast-check";
import jmespath from "jmespath";
import { expect, test } from "vitest";
import { openDemoStack } from "../../test/support/demo-stack.ts";
import { select } from "./select.ts";

const DATA = [
  { name: "b", size: 2, tags: ["x", "y"], owner: { name: "ann", admin: true } },
  { name: "a", size: 10, tags: [], owner: {} },
  { name: "", size: 0, tags: ["y"], owner: null },
];

const attempt = (work) => {
  try {
    return JSON.stringify(work() ?? null);
  } catch {
    return "refused";
  }
};

test("an expression gives what the library gives", () => {
  const { expression } = fc.letrec((tie) => {
    const part = tie("expression");
    const around = (shape) =>
      fc.tuple(part, part).map(([a, b]) => shape.replace("A", () => a).replace("B", () => b));
    const leaves =
      "@ name size tags owner owner.name [0] [-1] [1:] [::-1] [] * [*].size [].name 'y' `2` `null`";
    const shapes =
      `A | B;[A, B];{a: A, b: B};(A) || (B);(A) && (B);!(A);(A) == (B);(A) < (B);[?A];[*].[A];[].{a: A}
      ;length(A);keys(A);sort(A);join('-', A);contains(A, B);not_null(A, B, A);to_string(A);reverse(A);merge(A, B)
      ;map(&(A), @);sort_by(@, &(A));max_by(@, &size) | A;min_by(@, &size) | A`.split(/\s*;/);
    return {
      expression: fc.oneof({ maxDepth: 3 }, fc.constantFrom(...leaves.split(" ")), ...shapes.map(around)),
    };
  });
  const answers = new Set();
  fc.assert(
    fc.property(expression, (text) => {
      const ours = attempt(() => select(text, DATA));
      answers.add(ours);
      expect(ours).toBe(attempt(() => jmespath.search(DATA, text)));
    }),
    { seed: Number(process.env.STACKHAND_TEST_SEED ?? 1), numRuns: 3000 },
  );
  expect(answers.size).toBeGreaterThan(200);
});

test.each([
  ["max_by(@, &at).name", "newest"],
  ["min_by(@, &at).name", "oldest"],
  ["max_by(`[]`, &at)", null],
])("%s orders by string keys, and takes the first of equals", (expression, expected) => {
  const rows = [
    { name: "between", at: "2026-02-01" },
    { name: "newest", at: "2026-03-01" },
    { name: "oldest", at: "2026-01-01" },
    { name: "as new", at: "2026-03-01" },
    { name: "as old", at: "2026-01-01" },
  ];
  expect(select(expression, rows)).toBe(expected);
});

const piped = (stage, times, start = "@") => [start, ...Array(times).fill(stage)].join("|");
const nested = (shape, times) =>
  Array(times)
    .fill(shape)
    .reduce((inner, outer) => outer.replace("X", () => inner), "@");

test.each([
  ["lists that double", piped("[@,@]", 22)],
  ["objects that double", piped("{a:@,b:@}", 40)],
  ["flattened lists", piped("[@,@][]", 40)],
  ["text that doubles", piped("join('',[@,@])", 40, "'ab'")],
  ["escapes that double", piped("to_string([@])", 40)],
  ["a long separator", `${piped("[@,@][]", 14, "['abcdefgh']")}|join(to_string(@),@)`],
  ["a large value that is only compared", `${piped("[@,@]", 30)}|@==@`],
  ["work without a large value", nested("length(map(&X,`[1,2,3,4,5,6,7,8,9]`))", 12)],
  ["filters within filters", nested("[@,@,@,@][?X]|length(@)", 20)],
  ["sorts within sorts", nested("length(sort_by([@,@,@,@],&to_string(X)))", 15)],
])("%s are too large", (_, expression) => {
  expect(() => select(expression, DATA)).toThrow(expect.objectContaining({ reason: "too_large" }));
});

test("a list of 10,000 records can be filtered, sorted and reshaped", () => {
  const rows = Array.from({ length: 10_000 }, (_, id) => ({ id, name: `app-${id}`, note: "x".repeat(500) }));
  const expression =
    "sort_by([?contains(name, '9') || id < `5000`], &name)[].{id: id, name: name, note: note}";
  expect(select(expression, rows)).toEqual(jmespath.search(rows, expression));
});

test("read_operation refuses such an expression", async () => {
  const { read } = await openDemoStack();
  const result = await read("coolify.list_applications", {}, { select: piped("[@,@]", 22) });
  expect(result).toMatchObject({ outcome: "refused", reason: "too_large" });
});
