import { listSome } from "../../core/collections.ts";
import type { JsonObject, Unchecked } from "../../core/result.ts";
import type { BackupState } from "../../provider-api/report-hooks.ts";
import { describeNewest } from "../../provider-kit/backups.ts";
import type { Topology } from "../graph.ts";
import { hasRole, type Node } from "../node.ts";
import { failureOf, reportHooksOf } from "./report.ts";

const DATABASE_IMAGE =
  /(?:^|\/)(postgres|postgresql|postgis|pgvector|timescaledb|mysql|mariadb|mongo|mongodb|redis|valkey|clickhouse-server|influxdb|couchdb)(?:[:@]|$)/;

type StateOf = (node: Node) => Promise<BackupState | undefined>;

/** The volumes and database containers of a container host for which no backup of their own is known. */
export async function listDataWithoutBackup(
  topology: Topology,
  host: Node,
  stateOf: StateOf,
  unchecked: Unchecked[],
): Promise<JsonObject[]> {
  const { containers } = topology;
  const onHost = containers.on(host.connection).filter((each) => !containers.wiringOf(each).isReplaced);
  const volumes = await readVolumes(host).catch((error) => {
    unchecked.push(failureOf(`${host.connection.name} volumes`, error));
    return [];
  });
  const inVolumes = volumes.map(({ kind, id, links }) => ({
    ref: host.connection.context().ref(kind, id),
    isVolume: true,
    users: onHost.filter(({ resource }) => links.some((link) => link.id === resource.id)),
  }));
  // Such a database keeps its data in a directory of the host, or in the container itself.
  const elsewhere = onHost
    .filter((each) => engineOf(each) && !inVolumes.some(({ users }) => users.includes(each)))
    .map((each) => ({ ref: each.ref, users: [each], isVolume: false }));

  const newestOf = async (node: Node | undefined) => describeNewest(node && (await stateOf(node))?.schedules);
  const [server] = topology.needs(host, "server");
  const rows = [...inVolumes, ...elsewhere].map(async ({ ref, users, isVolume }) => {
    const owners = users.map((each) => containers.ownerOf(each) ?? each);
    // An application's backup has its data directory, and need not have its volumes.
    const backsUp = isVolume ? hasRole("database") : hasRole("application", "database");
    const backedUp = await Promise.all(owners.filter(backsUp).map(newestOf));
    if (backedUp.some(Boolean)) return [];
    return {
      ref,
      machine: (server ?? host).resource.name,
      used_by: listSome([...new Set(owners.map(({ resource }) => resource.name))]) || null,
      database: users.map(engineOf).find(Boolean),
      machine_backup: (await newestOf(server)) ?? null,
    };
  });
  return (await Promise.all(rows)).flat();
}

async function readVolumes(host: Node) {
  const { volumes } = reportHooksOf(host);
  if (!volumes) return [];
  host.connection.require(volumes.operation);
  return volumes.read(host.connection.context());
}

function engineOf({ resource }: Node): string | undefined {
  return DATABASE_IMAGE.exec(String(resource.details.image))?.[1];
}
