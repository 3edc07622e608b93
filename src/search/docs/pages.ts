import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import notes from "../../../docs/troubleshooting.md";
import { codeOf, Problem } from "../../core/problem.ts";

const pageList = z.array(z.object({ title: z.string(), text: z.string(), url: z.string().optional() }));
export type Page = z.output<typeof pageList>[number];

/** One page for each section of docs/troubleshooting.md. */
export function ownNotes(): Page[] {
  return notes
    .split(/^## /m)
    .slice(1)
    .map((section) => {
      const [title = "", ...lines] = section.split("\n");
      return { title, text: lines.join(" ").trim() };
    });
}

export function indexPath(dataDir: string): string {
  return join(dataDir, "coolify-docs.json");
}

/** Empty until `stackhand docs sync` has run. */
export async function syncedPages(dataDir: string): Promise<Page[]> {
  const path = indexPath(dataDir);
  try {
    return pageList.parse(JSON.parse(await readFile(path, "utf8")));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return [];
    throw new Problem("store_unavailable", `${path} cannot be read. A person can run: stackhand docs sync`);
  }
}
