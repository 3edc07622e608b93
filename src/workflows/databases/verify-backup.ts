import { posix } from "node:path";
import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import type { StepRequest } from "../../engine/steps/types.ts";
import { callTo, type OperationArgs } from "../../provider-api/call.ts";
import type { OutputRef } from "../../provider-api/sequence.ts";
import { RESTORABLE_ENGINES } from "../../provider-kit/backups.ts";
import { defineWorkflow } from "../operation.ts";
import { type Backup, chooseBackups } from "./backup-files.ts";
import { type Database, type DatabaseContainer, findContainer, findDatabase } from "./container.ts";

const JOB = "testing a backup";
const text = z.string().min(1);

export const backupArguments = {
  database: text.describe("Its name or ref"),
  backup: text
    .optional()
    .describe('"now" for a new one, or its date, file name or id. By default the newest'),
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

export function describeBackup({ madeAt, file, takes }: Backup): string {
  if (takes) return "a new backup";
  return madeAt ? `the backup of ${madeAt}` : posix.basename(file);
}

/** The container that a backup is tested for, or loaded into. */
export interface Receiver extends Pick<DatabaseContainer, "docker" | "name"> {
  /** For a database that an earlier step creates: fills `container`. */
  takes?: OutputRef;
  /** The backup is on another server, and an earlier step copies it. */
  copied?: boolean;
}

/** A step whose container or file is made by an earlier step cannot be prepared before its turn. */
export function onceMade(title: string, ...outputs: (OutputRef | undefined)[]): Partial<StepRequest> {
  const takes = outputs.filter((each) => each !== undefined);
  return takes.length > 0 ? { takes, foreseen: { title, coversDangers: true } } : {};
}

export function removalStep(
  receiver: Receiver,
  job: OperationArgs["docker.remove_dump_job"]["job"],
): StepRequest {
  return {
    handle: receiver.docker,
    ...callTo("docker.remove_dump_job", { container: receiver.name, job }),
    ...onceMade(`remove the ${job}'s container`, receiver.takes),
    cleansUp: true,
    within: true,
  };
}

/**
 * Tests a backup of `database` with the image of `receiver`. The report of backups finds a drill by its target, so a
 * file that stands in for Coolify's dumps has none: it proves nothing about those.
 */
export function drillSteps(
  database: Database,
  receiver: Receiver,
  { file, madeAt, takes }: Backup,
  source: OperationArgs["docker.test_dump"]["source"],
): [load: StepRequest, remove: StepRequest] {
  const { docker: handle, name: container, copied } = receiver;
  const engine = engineOf(database);
  const target = madeAt || takes || engine === "redis" ? database.ref : undefined;
  const args = { container, engine, file, ...(source && { source }), ...(copied && { copied }) };
  const later = onceMade("load the backup into a scratch container, and read it", takes, receiver.takes);
  return [
    { handle, target, ...callTo("docker.test_dump", args), ...later, within: true },
    { ...removalStep(receiver, "drill"), target },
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
    const { steps, files } = await chooseBackups(scope, database, args);
    return {
      title: `test ${describeBackup(files[0])} for database ${database.name}`,
      steps: [...steps, ...files.flatMap((backup) => drillSteps(database, container, backup, args.name))],
    };
  },
});
