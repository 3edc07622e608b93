import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { renderValue } from "./render.ts";

const drawn = (columns, row) => stripVTControlCharacters(renderValue({ columns, rows: [row] }).join("\n"));

test("only a diff is drawn as one", () => {
  expect(drawn(["field", "before", "after"], ["port", 80, 81])).toBe("- port: 80\n+ port: 81");
  expect(drawn(["branch", "before", "after"], ["main", "a1", "b2"])).toMatch(/main +a1 +b2/);
});

test("every line of a changed text has its sign, and a warning's block keeps its lines", () => {
  const block = "a.test {\n\trespond \u001b\n}";
  expect(drawn(["field", "before", "after"], ["Caddyfile", null, block])).toBe(
    "+ Caddyfile:\n+   a.test {\n+     respond \\u001b\n+   }",
  );
  expect(renderValue([`Paste this:\n${block}`, "Another warning."])).toEqual([
    "Paste this:",
    "  a.test {",
    "    respond \\u001b",
    "  }",
    "Another warning.",
  ]);
});
