import { createHash } from "node:crypto";
import type { Readable } from "node:stream";
import { ProviderProblem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { createUnstarted, helperName, readArchive, removeHelper } from "./volume-archive.ts";

/** Where a container has the backup that it reads. */
export const BACKUP_PATH = "/backup";

/** Unlike `Binds`, this makes no folder in the place of a missing file. */
export function mountOfBackup(file: string) {
  return { Type: "bind", Source: file, Target: BACKUP_PATH, ReadOnly: true };
}

/** Rewords the engine's refusal to create a container whose backup is not there. */
export function explainMissing(file: string) {
  return (error: unknown): never => {
    if (
      error instanceof ProviderProblem &&
      /bind source path does not exist|no such file/.test(error.message)
    )
      throw new ProviderProblem("not_found", `The server has no file ${file}. Choose another backup.`);
    throw error;
  };
}

/** Streams an archive of one file of the host to `use`, through a container that is never started. */
export async function exportDump<Value>(
  context: Context,
  file: string,
  use: (archive: Readable) => Promise<Value>,
): Promise<Value> {
  const name = `dump-${createHash("sha256").update(file).digest("hex").slice(0, 12)}`;
  const helper = helperName("source", name);
  await createUnstarted(context, helper, mountOfBackup(file)).catch(explainMissing(file));
  try {
    return await readArchive(context, helper, use, BACKUP_PATH);
  } finally {
    // A failure must not hide the outcome. The next copy of the file uses this helper, and removes it.
    await removeHelper(context, "source", name).catch(() => {});
  }
}
