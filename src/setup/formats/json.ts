import { type ParseError, parse } from "jsonc-parser";
import { removeMember, setMember } from "../../config/jsonc-edit.ts";
import { type Format, lineAt, SyntaxFault } from "./format.ts";

/** With or without comments and trailing commas. An edit adds neither to a file that has none. */
export const json: Format = {
  name: "JSON",
  parse(text) {
    const errors: ParseError[] = [];
    const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    if (errors[0]) throw new SyntaxFault(lineAt(text, errors[0].offset));
    return value;
  },
  set: setMember,
  remove: removeMember,
  print: (path, value) => `${JSON.stringify(path.at(-1))}: ${JSON.stringify(value, null, 2)}\n`,
};
