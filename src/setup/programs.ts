import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Environment } from "../config/types.ts";

/** A relative folder would mean another one wherever a client runs. */
export function searchFolders({ PATH = "" }: Environment): string[] {
  return [...new Set(PATH.split(delimiter).filter(isAbsolute))];
}

export function onPath(program: string, env: Environment): string[] {
  return searchFolders(env)
    .map((folder) => join(folder, program))
    .filter((path) => existsSync(path));
}
