import { parse } from "jsonc-parser";
import { removeMember, setMember } from "../../config/jsonc-edit.ts";
import { faultIn, JSONC, lineAt } from "../../config/jsonc-fault.ts";
import { beyondLimit, type Format, SyntaxFault } from "./format.ts";

/** With or without comments and trailing commas. An edit adds neither to a file that has none. */
export const json: Format = {
  name: "JSON",
  // Claude Code keeps its history in the same file as its servers.
  mostMib: 32,
  parse(text) {
    const fault = faultIn(text);
    if (!fault) return parse(text, [], JSONC);
    throw "limit" in fault ? beyondLimit(fault.limit) : new SyntaxFault(lineAt(text, fault.offset));
  },
  set: setMember,
  remove: removeMember,
  print: (path, value) => `${JSON.stringify(path.at(-1))}: ${JSON.stringify(value, null, 2)}\n`,
};
