import { posix } from "node:path";
import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import type { StepRequest } from "../../engine/steps/types.ts";
import { callTo, type OperationArgs } from "../../provider-api/call.ts";
import { RESTORABLE_ENGINES } from "../../provider-kit/backups.ts";
import { defineWorkflow } from "../operation.ts";
import { type Backup, chooseBackups } from "./backup-files.ts";
import { type Database, type DatabaseContainer, findContainer, findDatabase } from "./container.ts";

const JOB = "testing a backup";
const text = z.string().min(1);

export const backupArguments = {
  database: text.describe("Its name or ref"),
  backup: text.optional().describe("Its date, such as 2026-03-01, file name or id. By default the newest"),
  file: text.optional().describe("Instead: a dump's path on the server. Redis needs this"),
  name: text.optional().describe("Of one database inside it, if it has several"),
};

export function engineOf({ name, engine }: Database) {
  const known = RESTORABLE_ENGINES.find((each) => each === engine);
  if (known) return known;
  throw new Problem(
    "unsupported",
    `${name} is ${engine}. Stackhand restores PostgreSQL, MySQL, MariaDB and Redis; use "Import Backups" in Coolify.`,
  );
}

export function describeBackup({ madeAt, file }: Backup): string {
  return madeAt ? `the backup of ${madeAt}` : posix.basename(file);
}

/**
 * Tests a backup of `database` with the image of `container`. The report of backups finds a drill by its target, so a
 * file that stands in for Coolify's dumps has none: it proves nothing about those.
 */
export function drillSteps(
  database: Database,
  { docker: handle, name: container }: DatabaseContainer,
  { file, madeAt }: Backup,
  source: OperationArgs["docker.test_dump"]["source"],
): [load: StepRequest, remove: StepRequest] {
  const engine = engineOf(database);
  const shared = { handle, within: true, target: madeAt || engine === "redis" ? database.ref : undefined };
  return [
    { ...shared, ...callTo("docker.test_dump", { container, engine, file, ...(source && { source }) }) },
    { ...shared, ...callTo("docker.remove_dump_job", { container, job: "drill" }), cleansUp: true },
  ];
}

export const verifyBackup = defineWorkflow({
  id: "stack.verify_backup",
  summary: "Test that a database's backup restores, in a scratch container. Needs a Docker connection",
  keywords:
    "workflow drill prove check valid usable works corrupt dump recovery rehearse postgres mysql mariadb " +
    "redis integrity intact restorable recoverable recovered trust actually throwaway temporary evidence " +
    "audit dry good sure readable",
  mainSteps: ["docker.test_dump"],
  method: "POST",
  path: "/containers/create",
  needs: ["coolify"],
  args: z.strictObject(backupArguments),

  async buildIntent(scope, args) {
    const database = await findDatabase(scope, args.database, JOB);
    engineOf(database);
    const container = await findContainer(scope, database, JOB);
    const backups = await chooseBackups(scope, database, args);
    return {
      title: `test ${describeBackup(backups[0])} for database ${database.name}`,
      steps: backups.flatMap((backup) => drillSteps(database, container, backup, args.name)),
    };
  },
});
