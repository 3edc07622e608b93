import { isJsonObject, type JsonObject } from "./result.ts";

/** The way to a value inside an object: a key of that object, then any further keys and list indexes. */
export type JsonPath = [key: string, ...members: (string | number)[]];

/** Every string inside an object, with its path. */
export function stringsIn(fields: JsonObject): { path: JsonPath; text: string }[] {
  const walk = (value: unknown, path: JsonPath): { path: JsonPath; text: string }[] => {
    if (typeof value === "string") return [{ path, text: value }];
    if (Array.isArray(value)) return value.flatMap((item, index) => walk(item, [...path, index]));
    if (!isJsonObject(value)) return [];
    return Object.entries(value).flatMap(([key, member]) => walk(member, [...path, key]));
  };
  return Object.entries(fields).flatMap(([key, value]) => walk(value, [key]));
}

export function valueAt(fields: JsonObject, path: JsonPath): unknown {
  return path.reduce<unknown>((owner, member) => Reflect.get(Object(owner), member), fields);
}

/** A copy of an object with another value at a path. */
export function withValueAt(fields: JsonObject, [key, ...members]: JsonPath, value: unknown): JsonObject {
  const replace = (owner: unknown, [member, ...rest]: (string | number)[]): unknown => {
    if (member === undefined) return value;
    if (Array.isArray(owner)) return owner.with(Number(member), replace(owner[Number(member)], rest));
    return withValueAt(isJsonObject(owner) ? owner : {}, [String(member), ...rest], value);
  };
  return { ...fields, [key]: replace(fields[key], members) };
}
