import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import { callTo } from "../../provider-api/call.ts";
import { dependentsOf, describeDependents } from "../../topology/dependents.ts";
import type { Topology } from "../../topology/graph.ts";
import { hasRole } from "../../topology/node.ts";
import { defineWorkflow, LATER } from "../operation.ts";
import { type Backup, chooseBackups } from "./backup-files.ts";
import { type Database, findContainer, findDatabase } from "./container.ts";
import { backupArguments, describeBackup, drillSteps, engineOf } from "./verify-backup.ts";

const JOB = "restoring a backup";

const { database, backup, ...rest } = backupArguments;
const into = z.string().min(1).optional().describe("Another database of the same engine, on the same server");

const DISRUPTIONS = {
  postgresql: "Its connections are closed once, when the restored data takes over.",
  mysql: "Queries fail or wait while its tables are loaded.",
  mariadb: "Queries fail or wait while its tables are loaded.",
  redis: "It refuses writes while it loads the keys.",
};

export const restoreDatabase = defineWorkflow({
  id: "stack.restore_database",
  summary: "Restore a database from a backup, tested first and with an undo. Needs a Docker connection",
  keywords:
    "workflow recover roll back lost deleted data rows yesterday import dump postgres mysql mariadb redis " +
    "latest backup dropped table corrupted night earlier state before rewind disaster empty crash " +
    "overwrite newest accidentally",
  mainSteps: ["docker.load_dump"],
  method: "POST",
  path: "/containers/create",
  needs: ["coolify"],
  args: z.strictObject({ database, backup, into, ...rest }),

  async buildIntent(scope, args) {
    const origin = await findDatabase(scope, args.database, JOB);
    const engine = engineOf(origin);
    const target = args.into ? await findDatabase(scope, args.into, JOB) : origin;
    const container = await findContainer(scope, target, JOB);
    requireAlike(container.topology, origin, target);
    const chosen = pickMain(origin, await chooseBackups(scope, origin, args));

    // One database's data goes to the other's main database, whatever that is called.
    const main = mainDatabaseOf(origin);
    const source = args.name ?? (chosen.holds === "all" ? undefined : chosen.holds) ?? main;
    const names = { ...(source && { source }), ...(source !== main && { database: source }) };
    const [drill, removal] = drillSteps(origin, container, chosen, source);
    const shared = { handle: container.docker, target: target.ref };
    const load = { container: container.name, engine, file: chosen.file, ...names, expected: LATER };
    const isCopy = origin.ref !== target.ref;
    return {
      title: `restore database ${target.name} from ${describeBackup(chosen)}${isCopy ? ` of ${origin.name}` : ""}`,
      steps: [
        { ...drill, name: "drill" },
        removal,
        {
          ...shared,
          ...callTo("docker.load_dump", load),
          takes: [{ from: "drill", data: "contents", into: ["expected"] }],
          dangers: [
            describeLoss(origin, target, chosen),
            [DISRUPTIONS[engine], ...(await describeUsers(container.topology, target))].join(" "),
          ],
        },
        {
          ...shared,
          ...callTo("docker.remove_dump_job", { container: container.name, job: "restore" }),
          cleansUp: true,
          within: true,
        },
      ],
    };
  },
});

function requireAlike(topology: Topology, origin: Database, target: Database): void {
  if (origin.engine !== target.engine) {
    throw new Problem(
      "invalid_arguments",
      `${origin.name} is ${origin.engine}, and ${target.name} is ${target.engine}. Choose a database of the same engine as "into".`,
    );
  }
  const [from, to] = [origin, target].map(({ ref }) => {
    const node = topology.get(ref);
    return node && topology.linked(node).find(hasRole("proxy"));
  });
  if (from === to) return;
  throw new Problem(
    "unsupported",
    `The backups of ${origin.name} are on ${from?.resource.name}, and ${target.name} runs on ${to?.resource.name}. ` +
      `Copy the dump there, and restore ${target.name} with its path as "file".`,
  );
}

/** The database that Coolify's URL for it leads to. Redis has none. */
function mainDatabaseOf({ record }: Database): string | undefined {
  const name = record.postgres_db ?? record.mysql_database ?? record.mariadb_database;
  return typeof name === "string" ? name : undefined;
}

/** A restore replaces one database. Of a run that dumped several, that is the main one. */
function pickMain(origin: Database, backups: [Backup, ...Backup[]]): Backup {
  const main =
    backups.length === 1 ? backups[0] : backups.find(({ holds }) => holds === mainDatabaseOf(origin));
  if (main) return main;
  const names = backups.map(({ holds }) => holds).join(", ");
  throw new Problem("ambiguous", `The backup has several databases. Pass "name": one of ${names}.`);
}

function describeLoss(origin: Database, target: Database, { madeAt }: Backup): string {
  if (origin.ref !== target.ref)
    return `${target.name} loses its own data, and whoever can read it gets the data of ${origin.name}.`;
  return `${target.name} loses everything that was written since ${madeAt ?? "the file was made"}.`;
}

/** A plan finds dependents only for a target of the step's own connection, and these steps are Docker's. */
async function describeUsers(topology: Topology, { ref }: Database): Promise<string[]> {
  const node = topology.get(ref);
  const [found] = await dependentsOf(topology, node ? [node] : []);
  if (!found) return [];
  const known = describeDependents(topology, found.node, found.dependents);
  return [...(known ? [known] : []), ...found.unchecked.map(({ message }) => message)];
}
