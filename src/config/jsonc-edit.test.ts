import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { removeMember, setMember } from "./jsonc-edit.ts";

const PATH = ["list", "new"];
const VALUE = { a: [1, 'two "quoted"'] };

function parsed(text) {
  const errors = [];
  const value = parse(text, errors, { allowTrailingComma: true });
  expect(errors, text).toEqual([]);
  return value;
}

test.each([
  '{"list": {"old": 1}}',
  '{\n  "list": {\n    "old": 1\n  }\n}\n',
  '{\r\n\t"list": {\r\n\t\t"old": 1, // kept, with a comma\r\n\t},\r\n}',
  '// top\n{\n  "list": {\n    /* a */ "old": {"x": "}"} // why\n    // and more\n  }\n}',
  '{\n  "list": { // none yet\n  }\n}',
  '{ "list": { "old": 1 /* , */ , } }',
])("a member goes into %j and out again without a trace", (text) => {
  const edited = setMember(text, PATH, VALUE);
  expect(parsed(edited)).toEqual({ list: { ...parsed(text).list, new: VALUE } });
  if (text.includes("\r\n")) expect(edited).not.toMatch(/[^\r]\n/);
  expect(removeMember(edited, PATH)).toBe(text);
});

test.each(["", "// only a comment", "{}", '{"list": null}', '{"list": {"new": 0}}'])(
  "the objects on the way are made in %j",
  (text) => expect(parsed(setMember(text, PATH, VALUE))).toEqual({ list: { new: VALUE } }),
);

test.each([
  '{"list": {"new": 0, "old": 1}} // note',
  '{"list": {\n  // note\n  "new": 0, "old": 1\n}}',
  '{"list": {\n  "old": 1, // note\n  "new": 0}}',
  '{"list": {\n  "old": 1\n  , "new": 0 // note\n}}',
])("removing from %j keeps the neighbours and their comments", (text) => {
  const edited = removeMember(text, PATH);
  expect(parsed(edited)).toEqual({ list: { old: 1 } });
  expect(edited).toContain("// note");
});
