import { posix } from "node:path";
import { isJsonObject } from "../../../../core/result.ts";
import { objectsIn, stringsAt } from "../../../../provider-kit/caddy/json.ts";
import { matchesGlob } from "../syntax/glob.ts";

/**
 * Caddy makes each `file_server` hide the files that its site block is written in. `/adapt` sees one nameless text, so
 * each `file_server` is sent with this marker and a number in its `hide` list, which stand for the real files.
 */
export const HIDE_MARKER = "stackhand-caddyfiles-";

/** The result of `/adapt`, with markers in place of the Caddyfile's own files. */
export interface Adapted {
  path: string;
  marked: unknown;
  /** The files of each marker, by its number. */
  fileSets: string[][];
}

/** The config that Caddy makes of the files on its disk. `running` shows by which paths Caddy knows them. */
export function configOf(adapted: Adapted, running?: unknown): unknown {
  const pathInCaddy = pathsInCaddy(adapted, running);
  const replace = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(replace);
    if (!isJsonObject(value)) return value;
    const hide = value.handler === "file_server" ? stringsAt(value, "hide") : [];
    const at = hide.findIndex((entry) => entry.startsWith(HIDE_MARKER));
    if (at < 0) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, replace(item)]));
    const written = hide.slice(0, at);
    const files = adapted.fileSets[Number(hide[at]?.slice(HIDE_MARKER.length))] ?? [];
    const added = files.map(pathInCaddy).filter((path) => !written.some((entry) => hides(entry, path)));
    return { ...value, hide: [...written, ...added.sort()] };
  };
  return replace(adapted.marked);
}

/** An entry with many stars could take very long to match. Hiding a file twice does no harm. */
function hides(entry: string, path: string): boolean {
  if (entry.split("*").length > 4) return false;
  if (!entry.includes("/")) return path.split("/").some((name) => matchesGlob(entry, name));
  return path.startsWith(`${entry}/`) || matchesGlob(entry, path);
}

function hiddenIn(config: unknown): string[][] {
  return objectsIn(config).flatMap(({ fields }) =>
    fields.handler === "file_server" ? [stringsAt(fields, "hide")] : [],
  );
}

/** Caddy may have been started with a relative path, or see the files through a mount. */
function pathsInCaddy({ path: main, marked, fileSets }: Adapted, running: unknown): (path: string) => string {
  const written = new Set(
    hiddenIn(marked).flatMap((list) =>
      list.slice(
        0,
        list.findIndex((entry) => entry.startsWith(HIDE_MARKER)),
      ),
    ),
  );
  const known = [...new Set(hiddenIn(running).flat())].filter(
    (entry) => entry.includes("/") && !written.has(entry),
  );
  const relative = (path: string) => posix.relative(posix.dirname(main), path).replace(/^(\.\.\/)+/, "");
  const findKnown = (path: string) =>
    known.find((entry) => entry === path) ??
    known.filter((entry) => entry.endsWith(`/${relative(path)}`)).sort((a, b) => a.length - b.length)[0];

  const files = [...new Set(fileSets.flat())];
  const found = new Map(files.map((path) => [path, findKnown(path)]));
  const matched = new Set(found.values());
  // A mount can also give the main file another name.
  const renamed = known.find((entry) => !matched.has(entry));
  return (path) => found.get(path) ?? (path === main && renamed ? renamed : path);
}
