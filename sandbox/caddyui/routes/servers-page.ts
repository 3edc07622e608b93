import type { Server } from "../model/server.ts";

const ENTITIES: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&#34;",
  "'": "&#39;",
};

/** The only server list before 2.20.2. `fleet` is the layout that 2.20.0 brought. */
export function serversPage(servers: Server[], selectedId: number, fleet: boolean): string {
  const headings = fleet
    ? ["Name", "Health", "Endpoint", "Policy", "Last contact", "Actions"]
    : ["Name", "Status", "Admin URL", "Type", "Tags", "Last contact", "Actions"];
  const controls = (server: Server) => actions(server, !fleet || server.id !== selectedId);
  const rows = servers.map((server) => {
    const cells = fleet ? fleetCells(server, server.id === selectedId) : classicCells(server);
    return `<tr>\n${[...cells, controls(server)].map((cell) => `  <td>\n    ${cell}\n  </td>\n`).join("")}</tr>`;
  });
  // Each server appears a second time, for small screens.
  const cards = servers.map(
    (server) => `<div class="card"><div>${html(server.name)}</div>${controls(server)}</div>`,
  );
  return [
    '<a href="/servers/new">Add</a>',
    `<table><thead><tr>${headings.map((heading) => `<th>${heading}</th>`).join("")}</tr></thead><tbody>`,
    ...rows,
    "</tbody></table>",
    `<div class="cards">${cards.join("\n")}</div>`,
  ].join("\n");
}

function classicCells(server: Server): string[] {
  return [
    `<div>${html(server.name)}</div>${versionPill(server)}`,
    `<span>${server.status}</span>`,
    html(server.admin_url),
    `<span>${server.type}</span>`,
    tags(server) || "<span>No tags</span>",
    server.last_contact_at?.slice(0, 19).replace("T", " ") ?? "Never",
  ];
}

function fleetCells(server: Server, isSelected: boolean): string[] {
  const badge = isSelected ? ' <span class="badge">Current</span>' : "";
  const tagList = server.tags.length > 0 ? `<div class="fleet-tags">${tags(server)}</div>` : "";
  return [
    `<div class="fleet-name"><strong>${html(server.name)}</strong>${badge}${versionPill(server)}</div>${tagList}`,
    `<span>${capitalise(server.status)}</span>`,
    `<code>${html(server.admin_url)}</code>`,
    `<span>${capitalise(server.type)}</span>`,
    server.last_contact_at ? ago(server.last_contact_at) : "Never",
  ];
}

function actions({ id }: Server, selectable: boolean): string {
  const link = (action: string) => `<a href="/servers/${id}/${action}">${capitalise(action)}</a>`;
  const form = (action: string) =>
    `<form method="post" action="/servers/${id}/${action}"><button>${capitalise(action)}</button></form>`;
  return `${selectable ? form("select") : ""}${link("config")} ${link("edit")}${form("delete")}`;
}

function versionPill({ version }: Server): string {
  return version ? ` <span class="version-pill">${html(version)}</span>` : "";
}

function tags(server: Server): string {
  return server.tags.map((tag) => `<span>${html(tag)}</span>`).join(" ");
}

function ago(time: string): string {
  const seconds = Math.max(0, Math.floor((Date.now() - Date.parse(time)) / 1000));
  return seconds < 60 ? `${seconds}s ago` : `${Math.floor(seconds / 60)}m ago`;
}

function capitalise(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

export function html(text: string): string {
  return text.replace(/[&<>"']/g, (character) => ENTITIES[character] ?? character);
}
