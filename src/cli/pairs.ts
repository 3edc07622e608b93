import { isJsonObject, type JsonObject } from "../core/result.ts";

/** The argument of each tool that takes its bare `NAME=value` words. */
export const PAIRS_GO_TO: Record<string, string> = {
  set_env: "set",
  read_operation: "args",
  write_operation: "args",
};

export function isPair(word: unknown): boolean {
  return typeof word === "string" && /^\w[\w./-]*=/.test(word);
}

/** `form.NAME=value` is one member of `form`. Only the first dot counts, since a label's key may hold more. */
export function withMember(fields: JsonObject, key: string, value: string): JsonObject {
  const [, name, member] = /^([^.]+)\.(.+)$/.exec(key) ?? [];
  if (name === undefined || member === undefined) return { ...fields, [key]: value };
  const earlier = fields[name];
  return { ...fields, [name]: { ...(isJsonObject(earlier) ? earlier : {}), [member]: value } };
}
