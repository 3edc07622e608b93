import { isJsonObject, type JsonObject } from "../core/result.ts";

/** For each tool that accepts bare `NAME=value` words, the argument that receives them. */
export const PAIRS_ARGUMENT: Record<string, string> = {
  set_env: "set",
  read_operation: "args",
  write_operation: "args",
};

export function isPair(word: unknown): boolean {
  return typeof word === "string" && /^\w[\w./-]*=/.test(word);
}

/** `form.NAME=value` sets one member of `form`. Only the first dot counts, since a label's key may have more. */
export function withMember(fields: JsonObject, key: string, value: string): JsonObject {
  const [, name, member] = /^([^.]+)\.(.+)$/.exec(key) ?? [];
  if (name === undefined || member === undefined) return { ...fields, [key]: value };
  const earlier = fields[name];
  return { ...fields, [name]: { ...(isJsonObject(earlier) ? earlier : {}), [member]: value } };
}
