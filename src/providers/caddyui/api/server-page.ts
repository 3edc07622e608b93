import { type HTMLElement, parse } from "node-html-parser";
import type { RegisteredServer } from "./servers.ts";

/** The index of each column, by the number of columns: seven up to 2.19, six in 2.20.0 and 2.20.1. */
const LAYOUTS: Record<number, { status: number; adminUrl: number; type: number; tags?: number }> = {
  7: { status: 1, adminUrl: 2, type: 3, tags: 4 },
  6: { status: 1, adminUrl: 2, type: 3 },
};

/** Parses the servers page, for versions without a JSON list. Returns undefined if the layout is not recognised. */
export function parseServerPage(html: string): RegisteredServer[] | undefined {
  // Only table rows: the page repeats each server as a card for small screens.
  const rows = parse(html)
    .querySelectorAll("tr")
    .filter((row) => idIn(row) !== undefined);
  const servers = rows.flatMap((row) => serverIn(row) ?? []);
  // Return all servers or none, because the rows of a skipped server would look orphaned.
  return servers.length > 0 && servers.length === rows.length ? servers : undefined;
}

function idIn(row: HTMLElement): number | undefined {
  for (const element of row.querySelectorAll("a, form")) {
    const target = element.getAttribute("href") ?? element.getAttribute("action") ?? "";
    const id = /\/servers\/(\d+)\/(?:edit|config|delete|select)\b/.exec(target)?.[1];
    if (id) return Number(id);
  }
  return undefined;
}

function serverIn(row: HTMLElement): RegisteredServer | undefined {
  const id = idIn(row);
  const cells = row.querySelectorAll("td");
  const [first] = cells;
  const layout = LAYOUTS[cells.length];
  if (id === undefined || !first || !layout) return undefined;
  const type = /\b(managed|external)\b/.exec(textIn(cells[layout.type]).toLowerCase())?.[1];
  if (!type) return undefined;

  const pill = first.querySelector(".version-pill");
  pill?.remove();
  const endpoint = cells[layout.adminUrl];
  const tags = layout.tags === undefined ? first.querySelector(".fleet-tags") : cells[layout.tags];
  return {
    id,
    name: textIn(first.querySelector("strong") ?? first.querySelector("div") ?? first),
    type,
    status: /online|offline/.exec(textIn(cells[layout.status]).toLowerCase())?.[0] ?? "unknown",
    version: textIn(pill),
    admin_url: textIn(endpoint?.querySelector("code") ?? endpoint),
    tags: tagsIn(tags),
  };
}

function tagsIn(cell: HTMLElement | null | undefined): string[] {
  const badges = cell?.querySelectorAll("span").map(textIn) ?? [];
  const tags =
    badges.length > 0
      ? badges
      : textIn(cell)
          .split(",")
          .map((tag) => tag.trim());
  return tags.filter((tag) => tag !== "" && tag !== "No tags");
}

function textIn(element: HTMLElement | null | undefined): string {
  return element?.text.replace(/\s+/g, " ").trim() ?? "";
}
