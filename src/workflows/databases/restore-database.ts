import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import type { CallScope } from "../../engine/runtime/call-scope.ts";
import type { StepRequest } from "../../engine/steps/types.ts";
import { callTo } from "../../provider-api/call.ts";
import { dependentsOf, describeDependents } from "../../topology/dependents.ts";
import type { Topology } from "../../topology/graph.ts";
import { defineWorkflow, LATER } from "../operation.ts";
import { type Backup, chooseBackups, isFresh } from "./backup-files.ts";
import { type Database, dockerOn, findDatabase, mainDatabaseOf, serverOf } from "./container.ts";
import { type Destination, findDestination, JOB } from "./destination.ts";
import {
  backupArguments,
  describeBackup,
  drillSteps,
  engineOf,
  onceMade,
  removalStep,
} from "./verify-backup.ts";

const { database, backup, ...rest } = backupArguments;
const into = z.string().min(1).optional().describe("Another database, on any server. A new name creates it");
const server = z.string().min(1).optional().describe("For a new database. By default the same");

const DISRUPTIONS = {
  postgresql: "Its connections are closed once, when the restored data takes over.",
  mysql: "Queries fail or wait while its tables are loaded.",
  mariadb: "Queries fail or wait while its tables are loaded.",
  redis: "It refuses writes while it loads the keys.",
};

export const restoreDatabase = defineWorkflow({
  id: "stack.restore_database",
  summary:
    "Restore a database from a backup, tested first: in place, or into another or a new one on any server",
  keywords:
    "workflow recover roll back lost deleted data rows yesterday import dump postgres mysql mariadb redis " +
    "latest backup dropped table corrupted night earlier state before rewind disaster empty crash " +
    "overwrite newest accidentally",
  mainSteps: ["docker.load_dump"],
  method: "POST",
  path: "/containers/create",
  needs: ["coolify"],
  args: z.strictObject({ database, backup, into, server, ...rest }),

  async buildIntent(scope, args) {
    const origin = await findDatabase(scope, args.database, JOB);
    const engine = engineOf(origin);
    const destination = await findDestination(scope, origin, args);
    const { existing, topology } = destination;
    const isCopy = origin.ref !== existing?.ref;
    if (!isCopy && isFresh(args.backup)) {
      throw new Problem(
        "invalid_arguments",
        `A new backup would only give ${origin.name} the data that it has. Pass "into", or test one with stack.verify_backup.`,
      );
    }
    const backups = await chooseBackups(scope, origin, args);
    const chosen = pickMain(origin, backups.files);
    const copying = await copyStep(scope, origin, destination, chosen);
    const receiver = { ...destination.receiver, copied: copying && true };

    // One database's data goes to the other's main database, whatever that is called.
    const main = mainDatabaseOf(origin);
    const source = args.name ?? (chosen.holds === "all" ? undefined : chosen.holds) ?? main;
    const names = { ...(source && { source }), ...(source !== main && { database: source }) };
    const [drill, removal] = drillSteps(origin, receiver, chosen, source);
    const { name: container, copied } = receiver;
    const load = {
      container,
      engine,
      file: chosen.file,
      ...names,
      ...(copied && { copied }),
      expected: LATER,
    };
    const later = onceMade(`load the backup into ${destination.name}`, chosen.takes, receiver.takes);
    const target = existing?.ref;
    const place = existing ? "" : ` on ${destination.server?.resource.name}`;
    return {
      title: `restore ${existing ? "" : "a new "}database ${destination.name}${place} from ${describeBackup(chosen)}${isCopy ? ` of ${origin.name}` : ""}`,
      steps: [
        ...backups.steps,
        ...destination.steps,
        ...(copying ? [copying] : []),
        { ...drill, name: "drill" },
        removal,
        {
          ...{ handle: receiver.docker, target, ...callTo("docker.load_dump", load), ...later },
          takes: [...(later.takes ?? []), { from: "drill", data: "contents", into: ["expected"] }],
          dangers: existing
            ? [
                describeLoss(origin, existing, chosen),
                [DISRUPTIONS[engine], ...(await describeUsers(topology, existing))].join(" "),
              ]
            : [
                `${destination.name} has no public port, but whoever can read it gets the data of ${origin.name}.`,
              ],
          ...(!existing && { within: true }),
        },
        { ...removalStep(receiver, "restore"), target },
        ...(copying ? [removalStep(receiver, "dump")] : []),
      ],
    };
  },
});

/** Undefined if the backup is on the destination's server already. */
async function copyStep(
  scope: CallScope,
  origin: Database,
  { topology, server, receiver }: Destination,
  { file, takes }: Backup,
): Promise<StepRequest | undefined> {
  const home = serverOf(topology, origin);
  if (home === server) return undefined;
  const { name: from } = await dockerOn(scope, topology, home, origin.name, JOB);
  return {
    handle: receiver.docker,
    ...callTo("docker.copy_dump", { container: receiver.name, file, from }),
    ...onceMade(`copy the backup from ${from}`, takes, receiver.takes),
  };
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
