import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Environment } from "../config/types.ts";

/** The absolute folders of the PATH. A relative one would depend on where a client runs. */
export function listPathFolders({ PATH = "" }: Environment): string[] {
  return [...new Set(PATH.split(delimiter).filter(isAbsolute))];
}

export function findOnPath(program: string, env: Environment): string[] {
  return listPathFolders(env)
    .map((folder) => join(folder, program))
    .filter((path) => existsSync(path));
}
