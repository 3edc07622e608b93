import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, toProblem } from "../../core/problem.ts";
import type { Engine } from "../../engine/engine.ts";
import { type Check, checkPrivate, ok, warning } from "./check.ts";

const SUBJECT = "store";
const FOLDER_FIX = "Check the data folder's permissions and free space, or set STACKHAND_DATA_DIR.";

export async function checkStore(engine: Engine): Promise<Check[]> {
  const { dataDir, databaseUrl, secret } = engine.config;
  const [journal, key] = [join(dataDir, "journal.db"), join(dataDir, "secret.key")];
  if (!databaseUrl && !existsSync(journal)) return [checkCanBeMade(dataDir)];
  // Opening the store would make a new key, and hide the loss.
  if (!databaseUrl && !secret && !existsSync(key)) {
    const message = `${journal} has no secret.key beside it, so its changes can be neither applied nor undone.`;
    return [warning(SUBJECT, message, "Restore that file, or set the STACKHAND_SECRET that was in use.")];
  }
  try {
    await (await engine.store()).ping();
  } catch (error) {
    const fix = databaseUrl ? "Check the database, STACKHAND_DATABASE_URL and STACKHAND_SECRET." : FOLDER_FIX;
    return [warning(SUBJECT, toProblem(error).message, fix)];
  }
  const opens = ok(SUBJECT, databaseUrl ? "PostgreSQL answers." : `The journal at ${journal} opens.`);
  return [opens, ...checkPrivate(SUBJECT, key), ...checkPrivate(SUBJECT, journal)];
}

function checkCanBeMade(dataDir: string): Check {
  let nearest = dataDir;
  while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
  const cannot = (why: string) =>
    warning(SUBJECT, `No journal can be made in ${dataDir}: ${nearest} ${why}.`, FOLDER_FIX);
  try {
    accessSync(nearest, constants.W_OK);
  } catch (error) {
    return cannot(`cannot be written (${codeOf(error)})`);
  }
  if (!statSync(nearest).isDirectory()) return cannot("is not a folder");
  return ok(SUBJECT, `The journal will be made in ${dataDir} with the first change.`);
}
