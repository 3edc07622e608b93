import { findDatabase } from "../http/lookup.ts";
import { presentDatabase } from "../http/present.ts";
import { ok } from "../http/replies.ts";
import { type Call, type Route, read, since } from "../http/route.ts";
import { startSeeded } from "../jobs/seeded.ts";
import { schedulesOf } from "../model/backup.ts";
import type { Database } from "../model/database.ts";
import { ENGINES } from "../model/engines.ts";
import { ownerLabel } from "../model/labels.ts";
import { isBefore } from "../model/version.ts";
import type { CoolifyState } from "../model/world.ts";
import { containerLogs } from "./container-logs.ts";
import { lifecycleRoutes } from "./lifecycle.ts";

function listed(state: CoolifyState): Database[] {
  return state.projects.flatMap(({ environments }) => {
    const inProject = state.databases.filter((row) =>
      environments.some(({ id }) => id === row.environment_id),
    );
    const rows = Object.keys(ENGINES).flatMap((engine) =>
      inProject.filter((row) => row.sim.engine === engine),
    );
    // Old releases merge the engines by id, so a later engine's row replaces an earlier one's.
    return isBefore(state.version, "4.3.3") ? [...new Map(rows.map((row) => [row.id, row])).values()] : rows;
  });
}

function list({ state, view }: Call) {
  const backupConfigs = (database: Database) =>
    schedulesOf(state, database).map(({ executions, ...schedule }) => ({
      ...schedule,
      sim: undefined,
      latest_log: executions[0] ?? null,
    }));
  return ok(
    listed(state).map((row) => ({
      ...presentDatabase(row, view),
      id: undefined,
      backup_configs: backupConfigs(row),
    })),
  );
}

/** Takes the newest container with the database's label, which before 4.4 can be that of another engine. */
function logs(call: Call) {
  const database = findDatabase(call);
  const { server } = database.sim;
  const withSameId = call.state.databases.filter(
    ({ id, sim }) => id === database.id && sim.server === server,
  );
  for (const row of withSameId) startSeeded(call, row);
  const [container] = call.hostOf(server).containers(ownerLabel(call.state, database));
  const owner = withSameId.find(({ uuid }) => uuid === container?.name);
  return containerLogs(call, server, container, "Database", owner?.sim.logs);
}

export const databaseRoutes: Route[] = [
  read("/databases", list),
  read("/databases/{uuid}", (call) =>
    ok({ ...presentDatabase(findDatabase(call), call.view), id: undefined }),
  ),
  ...lifecycleRoutes("Database", findDatabase),
  ...since("4.2.0", [read("/databases/{uuid}/logs", logs)]),
];
