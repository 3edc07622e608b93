import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { absolute, homeFolder } from "../config/paths.ts";
import type { Environment } from "../config/types.ts";
import { didYouMean } from "../core/nearest.ts";
import { Problem } from "../core/problem.ts";
import { type Client, clients, type Folders } from "./clients.ts";
import { type PrintedClient, printedClients } from "./snippets.ts";

export type ClientScope = "user" | "project";

/** Where to look: whose files, and on which platform. */
export interface Place {
  env: Environment;
  /** The project's folder. */
  cwd: string;
  platform: NodeJS.Platform;
}

export function placeOf(env: Environment): Place {
  return { env, cwd: process.cwd(), platform: process.platform };
}

function foldersOf({ env, platform }: Place): Folders {
  const home = homeFolder(env);
  const xdg = absolute(env.XDG_CONFIG_HOME) ?? join(home, ".config");
  const apps: Partial<Record<NodeJS.Platform, string>> = {
    darwin: join(home, "Library", "Application Support"),
    win32: absolute(env.APPDATA) ?? join(home, "AppData", "Roaming"),
  };
  return { home, xdg, apps: apps[platform] ?? xdg, platform, movedBy: (name) => absolute(env[name]) };
}

/** The client's folder inside each of its Windows packages. */
function packagedFolders(client: Client, place: Place): string[] {
  const { packagePrefix } = client;
  const folders = foldersOf(place);
  const packages = join(
    absolute(place.env.LOCALAPPDATA) ?? join(folders.home, "AppData", "Local"),
    "Packages",
  );
  if (place.platform !== "win32" || !packagePrefix || !existsSync(packages)) return [];
  return readdirSync(packages)
    .filter((name) => name.startsWith(packagePrefix))
    .map((name) => client.folder({ ...folders, apps: join(packages, name, "LocalCache", "Roaming") }));
}

/** Every file that the client may read in this scope, whether or not it exists. */
export function filesOf(client: Client, scope: ClientScope, place: Place): string[] {
  if (scope === "project") return (client.projectFiles ?? []).map((name) => resolve(place.cwd, name));
  const folders = [...packagedFolders(client, place), client.folder(foldersOf(place))];
  return folders.flatMap((folder) => client.userFiles.map((name) => resolve(folder, name)));
}

export function fileToEdit(client: Client, scope: ClientScope, place: Place): string {
  const files = filesOf(client, scope, place);
  const file = files.find((path) => existsSync(path)) ?? files[0];
  if (file) return file;
  throw new Problem("unsupported", `${client.title} has no project file. Use --scope user for it.`);
}

/** Those that have left settings on this machine, and that have a file in this scope. */
export function detectClients(scope: ClientScope, place: Place): Client[] {
  return clients.filter((client) => {
    const files = filesOf(client, scope, place);
    const marker = (client.marker ?? client.folder)(foldersOf(place));
    const signs = [marker, ...packagedFolders(client, place), ...files, ...filesOf(client, "user", place)];
    return files.length > 0 && signs.some((path) => existsSync(path));
  });
}

export const CLIENT_IDS = [...clients, ...printedClients].map(({ id }) => id);

/** A name that several share means those that are in use, else the first. */
export function clientsNamed(words: string[], place: Place): (Client | PrintedClient)[] {
  const inUse = detectClients("user", place);
  const named = words.flatMap((given): (Client | PrintedClient)[] => {
    const word = given.trim().toLowerCase();
    const matches = clients.filter(({ id, aliases }) => id === word || aliases?.includes(word));
    const used = matches.filter((client) => inUse.includes(client));
    const first = matches[0] ?? printedClients.find(({ id }) => id === word);
    if (first) return used.length > 0 ? used : [first];
    throw new Problem(
      "invalid_arguments",
      `There is no client "${given}".${didYouMean(word, CLIENT_IDS)} The clients are: ${CLIENT_IDS.join(", ")}.`,
    );
  });
  return [...new Set(named)];
}
