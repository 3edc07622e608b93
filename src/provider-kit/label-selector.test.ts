import { expect, test } from "vitest";
import { parseSelector } from "./label-selector.ts";

test.each([
  ["env=prod", true],
  ["env == prod, web", true],
  ["env!=prod", false],
  ["tier!=db", true],
  ["!web", false],
  ["web=", true],
  ["env in (dev, prod),web", true],
  ["env notin (dev,prod)", false],
  ["constructor", false],
])("%s is %s of a production web server", (selector, holds) => {
  expect(parseSelector(selector)({ env: "prod", web: "" })).toBe(holds);
});

test.each(["=prod", "a=b=c", "!a=b", "a in b", "a,"])(
  "%s is refused with the forms that work",
  (selector) => {
    expect(() => parseSelector(selector)).toThrow(/key=value/);
  },
);
