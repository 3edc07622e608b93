import { Problem } from "../core/problem.ts";
import type { Request } from "./types.ts";

const MAX_SEGMENT_LENGTH = 255;

/** Encoded dots and slashes are refused too, because a proxy may decode the path before the provider does. */
const CHANGES_THE_ROUTE = /^\.{0,2}$|[/\\\p{Cc}\p{Cs}]|%(2e|2f|5c)/iu;

export function buildPath({ path, params = {}, query = {} }: Request): string {
  const route = path.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = params[name];
    if (value === undefined) throw new Error(`No value for {${name}} in ${path}`);
    const segments = typeof value === "object" ? value : [value];
    return segments.map((segment) => encodeSegment(name, String(segment))).join("/");
  });
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    for (const each of [value ?? []].flat()) search.append(name, String(each));
  }
  return search.size > 0 ? `${route}?${search}` : route;
}

function encodeSegment(name: string, segment: string): string {
  if (segment.length > MAX_SEGMENT_LENGTH) {
    throw new Problem("invalid_arguments", `"${name}" is longer than ${MAX_SEGMENT_LENGTH} characters.`);
  }
  if (CHANGES_THE_ROUTE.test(segment)) {
    throw new Problem(
      "invalid_arguments",
      `${JSON.stringify(segment)} cannot be used as "${name}": a path segment may not be empty, "." or "..", ` +
        "or hold a slash or a control character. Pass the value as the provider lists it.",
    );
  }
  // ":" and "@" are legal in a path, and Hetzner is only known to accept them unencoded.
  return encodeURIComponent(segment).replaceAll("%3A", ":").replaceAll("%40", "@");
}
