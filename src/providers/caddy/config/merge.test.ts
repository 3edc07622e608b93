import fc from "fast-check";
import { expect, test } from "vitest";
import { MergeConflict, merge, reversed, transitionOf } from "./merge.ts";

const { config } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(1, 2, null),
    fc.array(tie("value"), { maxLength: 3 }),
    tie("config"),
  ),
  config: fc.dictionary(fc.constantFrom("a", "b", "match"), tie("value"), { noNullPrototype: true }),
}));

const route = (host, more) => ({ match: [{ host: [host] }], ...more });
const undo = (before, after, now) => merge(reversed(transitionOf(before, after)), now);

test("a transition leads exactly from one config to the other, and back", () => {
  fc.assert(
    fc.property(config, config, (before, after) => {
      expect(merge(transitionOf(before, after), before)).toEqual(after);
      expect(undo(before, after, after)).toEqual(before);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("a parent that a write created stays for what others put into it", () => {
  expect(undo({}, { tls: { a: { b: 1 } } }, { tls: { a: { b: 1 }, c: 2 } })).toEqual({ tls: { c: 2 } });
});

test("a server that others have added routes to is not half removed", () => {
  const srv1 = { listen: [":80"] };
  expect(() => undo({}, { srv1 }, { srv1: { ...srv1, routes: [] } })).toThrow(MergeConflict);
});

test("a restored route goes before a catch-all that was added since", () => {
  expect(undo([route("a"), route("b")], [route("a")], [route("a"), {}])).toEqual([
    route("a"),
    route("b"),
    {},
  ]);
});

test("an edit is not undone in another route that has taken its place", () => {
  expect(() => undo([route("a", { to: 1 })], [route("a", { to: 2 })], [route("b", { to: 2 })])).toThrow(
    MergeConflict,
  );
});
