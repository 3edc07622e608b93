import { parse } from "jsonc-parser";
import { findJsoncError, JSONC, lineAt } from "../../config/jsonc-check.ts";
import { removeMember, setMember } from "../../config/jsonc-edit.ts";
import { FileSyntaxError, type Format, limitExceeded } from "./format.ts";

/** With or without comments and trailing commas. An edit adds neither to a file that has none. */
export const json: Format = {
  name: "JSON",
  // Claude Code keeps its history in the same file as its servers.
  maxMib: 32,
  parse(text) {
    const error = findJsoncError(text);
    if (!error) return parse(text, [], JSONC);
    throw "limit" in error ? limitExceeded(error.limit) : new FileSyntaxError(lineAt(text, error.offset));
  },
  set: setMember,
  remove: removeMember,
  print: (path, value) => `${JSON.stringify(path.at(-1))}: ${JSON.stringify(value, null, 2)}\n`,
};
