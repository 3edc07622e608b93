import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { homeFolder, ifAbsolute } from "../config/paths.ts";
import type { Environment } from "../config/types.ts";
import { didYouMean } from "../core/nearest.ts";
import { Problem } from "../core/problem.ts";
import { type Client, clients, type Folders } from "./clients.ts";
import { type PrintedClient, printedClients } from "./snippets.ts";

export type ClientScope = "user" | "project";

/** The facts that decide where clients keep their files. */
export interface Machine {
  env: Environment;
  /** The project's folder. */
  cwd: string;
  platform: NodeJS.Platform;
}

export function thisMachine(env: Environment): Machine {
  return { env, cwd: process.cwd(), platform: process.platform };
}

function foldersOf({ env, platform }: Machine): Folders {
  const home = homeFolder(env);
  const xdg = ifAbsolute(env.XDG_CONFIG_HOME) ?? join(home, ".config");
  const apps: Partial<Record<NodeJS.Platform, string>> = {
    darwin: join(home, "Library", "Application Support"),
    win32: ifAbsolute(env.APPDATA) ?? join(home, "AppData", "Roaming"),
  };
  return {
    home,
    xdg,
    apps: apps[platform] ?? xdg,
    platform,
    folderFromVariable: (name) => ifAbsolute(env[name]),
  };
}

/** The client's folder inside each of its Windows packages. */
function packagedFolders(client: Client, machine: Machine): string[] {
  const { packagePrefix } = client;
  const folders = foldersOf(machine);
  const packages = join(
    ifAbsolute(machine.env.LOCALAPPDATA) ?? join(folders.home, "AppData", "Local"),
    "Packages",
  );
  if (machine.platform !== "win32" || !packagePrefix || !existsSync(packages)) return [];
  return readdirSync(packages)
    .filter((name) => name.startsWith(packagePrefix))
    .map((name) => client.folder({ ...folders, apps: join(packages, name, "LocalCache", "Roaming") }));
}

/** Every file that the client may read in this scope, whether or not it exists. */
export function filesOf(client: Client, scope: ClientScope, machine: Machine): string[] {
  if (scope === "project") return (client.projectFiles ?? []).map((name) => resolve(machine.cwd, name));
  const folders = [...packagedFolders(client, machine), client.folder(foldersOf(machine))];
  return folders.flatMap((folder) => client.userFiles.map((name) => resolve(folder, name)));
}

export function fileToEdit(client: Client, scope: ClientScope, machine: Machine): string {
  const files = filesOf(client, scope, machine);
  const file = files.find((path) => existsSync(path)) ?? files[0];
  if (file) return file;
  throw new Problem("unsupported", `${client.title} has no project file. Use --scope user for it.`);
}

/** The clients that have settings on this machine and support this scope. */
export function detectClients(scope: ClientScope, machine: Machine): Client[] {
  return clients.filter((client) => {
    const files = filesOf(client, scope, machine);
    const marker = (client.marker ?? client.folder)(foldersOf(machine));
    const signs = [
      marker,
      ...packagedFolders(client, machine),
      ...files,
      ...filesOf(client, "user", machine),
    ];
    return files.length > 0 && signs.some((path) => existsSync(path));
  });
}

export const CLIENT_IDS = [...clients, ...printedClients].map(({ id }) => id);

/** Resolves `--client` names. An alias of several clients means the installed ones, or else the first. */
export function resolveClients(words: string[], machine: Machine): (Client | PrintedClient)[] {
  const inUse = detectClients("user", machine);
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
