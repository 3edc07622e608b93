import { listSome } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Retirement, RetireOptions, UsedDatabase } from "../../../provider-api/retirement.ts";
import type { SequenceCall } from "../../../provider-api/sequence.ts";
import { ENGINES_WITHOUT_DUMP } from "../api/database-engines.ts";
import { isStale, stateOf } from "../api/status.ts";
import {
  engineOf,
  listWorkloads,
  readWorkload,
  serverOf,
  type Workload,
  type WorkloadKind,
} from "../api/workloads.ts";
import type { RoutedKind } from "../applications/domain-holders.ts";
import { dropEmpty } from "../builders/definition.ts";
import { runsComposeFile } from "../storages/timing.ts";
import { lastBackupCalls } from "./last-backup.ts";
import { describeKept, readStoredData, type StoredData } from "./stored-data.ts";
import { namesApplication, namesDatabase, readSettings, readSettingsOfAll, type Settings } from "./users.ts";

/** Plans the end of an application or a service, and of the databases that nothing else in Coolify uses. */
export async function planRetirement(
  context: Context,
  kind: RoutedKind,
  uuid: string,
  options: RetireOptions,
): Promise<Retirement> {
  const row = await readWorkload(context, kind, uuid);
  if (isStale(row)) {
    throw new Problem(
      "conflict",
      `Coolify cannot reach the server of "${row.name}", so its containers would keep running. Bring that server back first.`,
    );
  }
  const own = await readSettings(context, kind, row);
  const all = context.permits("coolify.list_databases") ? await listWorkloads(context, "database") : [];
  const used = all.filter((database) => namesDatabase(context, own, database));
  // Anything may use a database. Without one, reading the application's own environment saves requests.
  const others = await readSettingsOfAll(
    context,
    (other) => other.uuid !== uuid && (used.length > 0 || other.environment_id === row.environment_id),
  );
  const callers = others.filter((settings) => namesApplication(settings, row)).map(({ name }) => name);
  const databases: UsedDatabase[] = [];
  for (const database of used) databases.push(await planDatabase(context, database, others, options));

  const data = await readStoredData(context, kind, row);
  const kept = describeKept(row, data, options.deleteVolumes);
  return {
    stop: stateOf(row) === "exited" ? [] : [callTo(`coolify.stop_${kind}`, { uuid })],
    removal: removalOf(kind, row, data, options, false),
    dangers: dropEmpty([
      callers.length > 0 &&
        `The variables of ${listSome(callers)} name ${row.name}, which will no longer answer.`,
      runsComposeFile(kind, row) &&
        `A database in the compose file of ${row.name} gets no last backup, since Coolify's API cannot dump it.`,
    ]),
    databases,
    warnings: dropEmpty([
      own.gap && `Any other database that ${row.name} uses stays, since it cannot be found: ${own.gap}.`,
      kept ?? (!options.deleteVolumes && `${row.name} has no volume, so no data of its containers is kept.`),
    ]),
  };
}

async function planDatabase(
  context: Context,
  database: Workload,
  others: Settings[],
  options: RetireOptions,
): Promise<UsedDatabase> {
  const named = { id: database.uuid, name: database.name };
  const staysBecause = whyItStays(context, database, others);
  if (staysBecause) return { ...named, staysBecause };
  const canDump = !ENGINES_WITHOUT_DUMP.includes(engineOf(database));
  const data = await readStoredData(context, "database", database);
  return {
    ...named,
    kept: describeKept(database, data, options.deleteVolumes),
    backup: canDump ? await lastBackupCalls(context, database) : [],
    // Unlike a deletion, a stop is confirmed by the container.
    removal: [
      callTo("coolify.stop_database", { uuid: database.uuid }),
      removalOf("database", database, data, options, canDump),
    ],
  };
}

function whyItStays(context: Context, database: Workload, all: Settings[]): string | undefined {
  const others = all.filter(({ uuid }) => uuid !== database.uuid);
  const users = others.filter((settings) => namesDatabase(context, settings, database));
  if (users.length > 0) return `it is also used by ${listSome(users.map(({ name }) => name))}`;
  if (database.is_public || database.ports_mappings) return "it publishes a port, so anything may use it";
  if (isStale(database)) return "Coolify cannot reach its server";
  const gap = others.find((settings) => settings.gap)?.gap;
  return gap && `its other users cannot be checked: ${gap}`;
}

/** Deleting a database leaves its dumps on the server and in S3. Only deleting their schedule by itself removes them. */
function removalOf(
  kind: WorkloadKind,
  row: Workload,
  data: StoredData | undefined,
  { deleteVolumes }: RetireOptions,
  isBackedUp: boolean,
): SequenceCall {
  const server = serverOf(row);
  const fate = deleteVolumes
    ? "what its volumes hold is lost for good"
    : `the only copy of its data is in its volumes, which stay on ${server?.name}`;
  const why = kind === "database" ? `Coolify cannot back up ${engineOf(row)}` : "Volumes are not backed up";
  return {
    ...callTo(`coolify.delete_${kind}`, { uuid: row.uuid, ...(deleteVolumes && { delete_volumes: true }) }),
    dangers: dropEmpty([
      !isBackedUp && (deleteVolumes || kind === "database") && `${row.name}: ${why}, so ${fate}.`,
      deleteVolumes &&
        data &&
        data.volumes.length > 0 &&
        `Deletes the Docker volumes ${data.volumes.join(", ")} on ${server?.name}.`,
      !deleteVolumes &&
        server?.settings?.delete_unused_volumes &&
        `The cleanup of ${server.name} deletes unused volumes, so its next run deletes those that are kept. ` +
          "To keep them, first turn delete_unused_volumes off with coolify.update_docker_cleanup.",
    ]),
  };
}
