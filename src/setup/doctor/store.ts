import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, toProblem } from "../../core/problem.ts";
import type { Engine } from "../../engine/runtime/engine.ts";
import { type Check, checkPrivate, ok, warning } from "./check.ts";

const SUBJECT = "store";
const FOLDER_FIX = "Check the data folder's permissions and free space, or set STACKHAND_DATA_DIR.";

export async function checkStore(engine: Engine): Promise<Check[]> {
  const { dataDir, databaseUrl } = engine.config;
  const [journal, key] = [join(dataDir, "journal.db"), join(dataDir, "secret.key")];
  if (!databaseUrl && !existsSync(journal)) return [checkCanCreateJournal(dataDir)];
  try {
    await (await engine.store()).health.check();
  } catch (error) {
    const fix = "Correct that, and run stackhand doctor again. Until then no write is sent.";
    return [warning(SUBJECT, toProblem(error).message, fix)];
  }
  const opens = ok(SUBJECT, databaseUrl ? "PostgreSQL answers." : `The journal at ${journal} opens.`);
  return [opens, ...checkPrivate(SUBJECT, key), ...checkPrivate(SUBJECT, journal)];
}

function checkCanCreateJournal(dataDir: string): Check {
  let nearest = dataDir;
  while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
  const cannot = (why: string) =>
    warning(SUBJECT, `No journal can be created in ${dataDir}: ${nearest} ${why}.`, FOLDER_FIX);
  try {
    accessSync(nearest, constants.W_OK);
  } catch (error) {
    return cannot(`cannot be written (${codeOf(error)})`);
  }
  if (!statSync(nearest).isDirectory()) return cannot("is not a folder");
  return ok(SUBJECT, `The journal will be created in ${dataDir} with the first change.`);
}
