import { diffLines } from "diff";
import { isJsonObject, type JsonObject } from "../core/result.ts";
import { MASK } from "../redact/mask.ts";
import type { Client } from "./clients.ts";
import { holdsCredential } from "./literal-secrets.ts";

/** Variables that `install` sets, or that are clearly not secret. */
const SHOWN_VARIABLES = /^(HOME|USERPROFILE|PATH|XDG_\w+|STACKHAND_(CONFIG|DATA_DIR|CAPABILITY))$/;

/**
 * A diff of one entry. A diff of the file could show other servers' tokens: in its context lines, or in the changed
 * line if the file has only one.
 */
export function diffEntry(
  { format, key }: Client,
  name: string,
  [before, after]: [JsonObject | undefined, JsonObject | undefined],
  written: Record<string, string> = {},
): string[] {
  const print = (entry: JsonObject | undefined) =>
    entry ? format.print([key, name], maskEntry(entry, written)) : "";
  return diffLines(print(before), print(after)).flatMap(({ added, removed, value }) => {
    const sign = (added && "+") || (removed && "-") || " ";
    return value
      .trimEnd()
      .split("\n")
      .map((line) => `${sign} ${line}`);
  });
}

/** Masks an entry's variables and headers, where the user may have put secrets. */
function maskEntry(entry: JsonObject, written: Record<string, string>): JsonObject {
  const inner = ([name, value]: [string, unknown]) => [
    name,
    SHOWN_VARIABLES.test(name) || written[name] === value ? value : MASK,
  ];
  const outer = ([field, value]: [string, unknown]) => {
    if (isJsonObject(value)) return [field, Object.fromEntries(Object.entries(value).map(inner))];
    return [field, /url$/i.test(field) || holdsCredential(field, value) ? MASK : value];
  };
  return Object.fromEntries(Object.entries(entry).map(outer));
}
