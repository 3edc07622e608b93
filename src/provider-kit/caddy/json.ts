import { createHash } from "node:crypto";
import { isJsonObject, type JsonObject } from "../../core/result.ts";

export type Path = readonly (string | number)[];

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce<unknown>((value, segment) => {
    if (Array.isArray(value)) return typeof segment === "number" ? value[segment] : undefined;
    return isJsonObject(value) && Object.hasOwn(value, segment) ? value[segment] : undefined;
  }, root);
}

/** The object at a path, or an empty one: Caddy stores `null` wherever it was sent an empty body. */
export function fieldsAt(root: unknown, ...path: Path): JsonObject {
  const value = valueAt(root, path);
  return isJsonObject(value) ? value : {};
}

export function listAt(root: unknown, ...path: Path): unknown[] {
  const value = valueAt(root, path);
  return Array.isArray(value) ? value : [];
}

export function stringsAt(root: unknown, ...path: Path): string[] {
  return listAt(root, ...path).filter((item) => typeof item === "string");
}

export function stringAt(root: unknown, ...path: Path): string | undefined {
  const value = valueAt(root, path);
  return typeof value === "string" ? value : undefined;
}

/** Returns a copy with `value` at the path, creating any missing parents. `undefined` removes the value. */
export function withValue(root: unknown, [segment, ...rest]: Path, value: unknown): unknown {
  if (segment === undefined) return value;
  const child = withValue(valueAt(root, [segment]), rest, value);
  if (Array.isArray(root)) return root.toSpliced(Number(segment), 1, ...(child === undefined ? [] : [child]));
  const entries = Object.entries({ ...fieldsAt(root), [segment]: child });
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

/** Every object in a document, with its path. */
export function objectsIn(value: unknown, path: Path = []): { path: Path; fields: JsonObject }[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => objectsIn(item, [...path, index]));
  if (!isJsonObject(value)) return [];
  const inner = Object.entries(value).flatMap(([key, item]) => objectsIn(item, [...path, key]));
  return [{ path, fields: value }, ...inner];
}

export function keysOf(...objects: JsonObject[]): string[] {
  return [...new Set(objects.flatMap((fields) => Object.keys(fields)))];
}

/** A hash that ignores the order of keys, because Caddy sorts them. */
export function digest(value: unknown): string {
  const text = JSON.stringify([value], (_, item: unknown) =>
    isJsonObject(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );
  return createHash("sha256").update(text).digest("hex");
}

export function formatPath(path: Path): string {
  return `/${path.join("/")}`;
}
