import { Problem } from "../../../../core/problem.ts";
import type { HostFiles } from "../../../../transport/files/types.ts";
import { VARIABLE } from "./arguments.ts";
import { findMatches, isGlob } from "./glob.ts";
import { expandImports } from "./imports.ts";
import { parseFile } from "./parser.ts";
import { type Caddyfile, problemAt, type SourceFile, type Token } from "./types.ts";

const MAX_FILES = 1000;
const MAX_TOTAL_BYTES = 4 * 1024 * 1024;

/** Reads a Caddyfile and every file that it imports. `path` is absolute. */
export async function loadCaddyfile(
  host: Pick<HostFiles, "read" | "list">,
  path: string,
): Promise<Caddyfile> {
  const files = new Map<string, SourceFile>();
  const matches = new Map<string, string[]>();
  let size = 0;
  const load = async (each: string) => {
    const bytes = files.has(each) ? undefined : await host.read(each);
    size += bytes?.length ?? 0;
    if (size > MAX_TOTAL_BYTES) throw new Problem("unsupported", `With its imports, ${path} is over 4 MiB.`);
    if (bytes) files.set(each, parseFile(each, bytes));
    return files.get(each);
  };

  const main = await load(path);
  if (!main) throw new Problem("not_found", `There is no file ${path}.`);
  const expansion = expandImports(main);
  let step = expansion.next();
  while (!step.done) {
    const { pattern, statement } = step.value;
    const paths = matches.get(pattern) ?? (await findMatches(host, pattern));
    matches.set(pattern, paths);
    if (Math.max(matches.size, files.size + paths.filter((each) => !files.has(each)).length) > MAX_FILES)
      throw problemAt(statement, `the Caddyfile imports over ${MAX_FILES} files.`);
    const imported: SourceFile[] = [];
    for (const each of paths) {
      if (each.endsWith("/")) throw problemAt(statement, `Caddy cannot import the folder ${each}. Move it.`);
      const file = await load(each);
      if (file) imported.push(file);
      else if (!isGlob(pattern))
        throw problemAt(
          statement,
          `there is no file ${each}, and no snippet of that name before this import.`,
        );
    }
    step = expansion.next(imported);
  }
  return { path, files, matches, variables: new Map(), ...step.value };
}

/** The Caddyfile with new content for some of its files. */
export function withContents(caddyfile: Caddyfile, contents: ReadonlyMap<string, Buffer>): Caddyfile {
  const files = new Map(caddyfile.files);
  for (const [path, bytes] of contents) files.set(path, parseFile(path, bytes));
  const expansion = expandImports(fileAt({ ...caddyfile, files }, caddyfile.path));
  let step = expansion.next();
  while (!step.done) {
    const paths = caddyfile.matches.get(step.value.pattern);
    if (!paths) throw problemAt(step.value.statement, "the edit would make this import read other files.");
    step = expansion.next(paths.flatMap((path) => files.get(path) ?? []));
  }
  return { ...caddyfile, files, ...step.value };
}

export function fileAt({ files }: Caddyfile, path: string): SourceFile {
  const file = files.get(path);
  if (!file) throw new Error(`${path} is not part of the Caddyfile`);
  return file;
}

/** The words that a token stands for. A variable that Caddy was not asked for counts as its default. */
export function wordsOf({ variables }: Caddyfile, { text, quoted }: Token): string[] {
  const value = text.replace(VARIABLE, (found) => variables.get(found) ?? /:(.*)\}$/.exec(found)?.[1] ?? "");
  return quoted ? [value] : value.split(/\s+/).filter(Boolean);
}
