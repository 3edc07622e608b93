import { posix } from "node:path";
import type { HostFiles } from "../../../../transport/files/types.ts";

export function isGlob(pattern: string): boolean {
  return /[*?]/.test(pattern);
}

/** Matches `*` and `?`, neither of which stands for a slash. */
export function matchesGlob(pattern: string, name: string): boolean {
  const source = pattern.replace(/[^\w/]/gu, (character) => {
    if (character === "*") return "[^/]*";
    return character === "?" ? "[^/]" : `\\u{${character.codePointAt(0)?.toString(16)}}`;
  });
  return new RegExp(`^${source}$`, "u").test(name);
}

/** The paths that an absolute pattern matches, in Caddy's order. As in a shell, a leading `*` skips dotfiles. */
export async function findMatches(files: Pick<HostFiles, "list">, pattern: string): Promise<string[]> {
  if (!isGlob(pattern)) return [pattern];
  const found = await findEntries(files, pattern);
  const skipsDotfiles = posix.basename(pattern).startsWith("*");
  return found.filter((path) => !(skipsDotfiles && posix.basename(path).startsWith(".")));
}

/** A folder's path ends with a slash. */
async function findEntries(files: Pick<HostFiles, "list">, pattern: string): Promise<string[]> {
  const parent = posix.dirname(pattern);
  const folders = isGlob(parent)
    ? (await findEntries(files, parent)).filter((path) => path.endsWith("/"))
    : [parent];
  const withoutSlash = (name: string) => name.replace(/(?<=.)\/$/, "");
  const found: string[] = [];
  for (const folder of folders) {
    const names = (await files.list(withoutSlash(folder)))
      .filter((name) => matchesGlob(posix.basename(pattern), withoutSlash(name)))
      .sort((a, b) => Buffer.compare(Buffer.from(withoutSlash(a)), Buffer.from(withoutSlash(b))));
    for (const name of names) found.push(posix.join(folder, name));
  }
  return found;
}
