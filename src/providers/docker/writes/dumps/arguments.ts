import { posix } from "node:path";
import * as z from "zod";
import { containerArgument } from "../shared/arguments.ts";
import { engineArgument } from "./engines.ts";

/** A job's script puts such a name into SQL, so it has no quotes. */
export const databaseName = z
  .string()
  .regex(/^\w[\w.$-]{0,63}$/, "Expected letters, digits and any of _ . $ -, as the name of a database");

export const dumpArguments = {
  container: containerArgument.describe("The database's"),
  engine: engineArgument,
  file: z
    .string()
    .refine(
      (path) => /^\/[^\p{Cc}]*[^\p{Cc}/]$/u.test(path) && posix.normalize(path) === path,
      'Expected the absolute path of a file on the host, without ".."',
    ),
  source: databaseName.optional().describe("Which database to take from a dump of all"),
  copied: z.boolean().optional().describe("Read the copy of `file` that docker.copy_dump made"),
};

const COOLIFY_DUMP = /^\/data\/coolify\/backups\/databases\/[^/]+\/[^/]*-([^/-]+)\/[^/]+$/;

/** Any file but one of Coolify's dumps of that very container may be a secret of the host, or someone else's data. */
export function dangersOfFile(file: string, container: string): string[] {
  if (COOLIFY_DUMP.exec(file)?.[1] === container) return [];
  return [
    `Gives a container the host's file ${file} to read and run as a dump. It is not one of Coolify's backups of this database.`,
  ];
}
