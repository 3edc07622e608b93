import * as z from "zod";
import type { Connection } from "../../../config/types.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { checkedId } from "./ids.ts";
import { withoutLeftovers } from "./leftover-records.ts";
import { keepNamesReadable } from "./public-names.ts";
import { flag, listOf, text, wideRow } from "./shapes.ts";
import { statusOf } from "./status.ts";
import { isAtLeast, readVersion } from "./version.ts";

/** The kinds of resource that Coolify runs. They have nearly the same routes, each under its plural. */
export const WORKLOAD_KINDS = ["application", "database", "service"] as const;
export type WorkloadKind = (typeof WORKLOAD_KINDS)[number];

const host = wideRow({
  uuid: z.string(),
  name: text,
  ip: text,
  settings: wideRow({ is_swarm_manager: flag, is_swarm_worker: flag }).nullish(),
});

const container = z.looseObject({
  uuid: z.string(),
  name: z.string(),
  status: text,
  last_online_at: text,
  fqdn: text,
  exclude_from_status: flag,
  is_public: flag,
  public_port: z.coerce.number().nullish(),
});

export const workload = wideRow({
  uuid: z.string(),
  name: z.string(),
  status: text,
  server_status: flag,
  last_online_at: text,
  updated_at: text,
  additional_networks_count: z.coerce.number().nullish(),
  restart_count: z.number().nullish(),
  environment_id: z.number().nullish(),
  destination: wideRow({ server: host.nullish() }).nullish(),
  server: host.nullish(),
  tags: z.array(z.looseObject({ name: z.string() })).nullish(),
  fqdn: text,
  ports_mappings: text,
  build_pack: text,
  git_repository: text,
  git_branch: text,
  git_commit_sha: text,
  docker_registry_image_name: text,
  docker_registry_image_tag: text,
  type: text,
  database_type: text,
  is_public: flag,
  public_port: z.coerce.number().nullish(),
  applications: z.array(container).nullish(),
  databases: z.array(container).nullish(),
}).transform(withoutLeftovers);
export type Workload = z.infer<typeof workload>;
const workloads = listOf(workload);

export function routeOf(kind: WorkloadKind, rest = ""): string {
  return `/${kind}s/{uuid}${rest}`;
}

/** The path and parameters of a request to one workload. */
export function workloadPath(kind: WorkloadKind, uuid: string, rest = "", more: Record<string, string> = {}) {
  return { path: routeOf(kind, rest), params: { ...more, uuid: checkedId(kind, uuid) } };
}

export async function readWorkload(context: Context, kind: WorkloadKind, uuid: string): Promise<Workload> {
  return keepNamesReadable(
    context,
    await context.http.json({ method: "GET", ...workloadPath(kind, uuid) }, workload),
  );
}

/** The connections known to run 4.3.3 or later. Cached, because every lookup by name lists the databases. */
const recentEnough = new WeakSet<Connection>();

/** Before 4.3.3, the list of databases omits one if a database of another engine has the same row number. */
async function listsAllDatabases(context: Context): Promise<boolean> {
  const { connection } = context;
  if (!recentEnough.has(connection) && isAtLeast(await readVersion(context), "4.3.3"))
    recentEnough.add(connection);
  return recentEnough.has(connection);
}

export async function listWorkloads(context: Context, kind: WorkloadKind, tag?: string): Promise<Workload[]> {
  if (kind === "database" && !(await listsAllDatabases(context))) {
    const everything = await context.http.json({ method: "GET", path: "/resources" }, workloads);
    return keepNamesReadable(context, everything).filter((row) => row.type?.startsWith("standalone-"));
  }
  const rows = await context.http.json({ method: "GET", path: `/${kind}s`, query: { tag } }, workloads);
  return keepNamesReadable(context, rows);
}

export function serverOf(row: Workload) {
  return row.server ?? row.destination?.server ?? undefined;
}

export function isOnSwarm(row: Workload): boolean {
  const settings = serverOf(row)?.settings;
  return Boolean(settings?.is_swarm_manager || settings?.is_swarm_worker);
}

/** The image that an application is configured to run. Undefined for an application that is built. */
export function imageOf(
  row: Pick<Workload, "build_pack" | "docker_registry_image_name" | "docker_registry_image_tag">,
): { name: string; tag: string } | undefined {
  if (row.build_pack !== "dockerimage") return undefined;
  return { name: row.docker_registry_image_name ?? "", tag: row.docker_registry_image_tag || "latest" };
}

export function containersOf(service: Workload) {
  return [...(service.applications ?? []), ...(service.databases ?? [])];
}

/** The status with its timestamps, which change whenever Coolify refreshes it. A service's are on its containers. */
export function readingOf(row: Workload): string {
  return [statusOf(row), ...[row, ...containersOf(row)].map((part) => part.last_online_at)].join(" ");
}

/** An application without a repository has a dummy one. A stored Dockerfile takes precedence over any repository. */
export function isBuiltFromGit({ build_pack, git_repository, dockerfile }: Workload): boolean {
  if (!git_repository || dockerfile || build_pack === "dockerimage") return false;
  return build_pack !== "dockerfile" || git_repository !== "coollabsio/coolify";
}

/** KeyDB is the only engine whose rows have no type. */
export function engineOf(database: JsonObject): string {
  return String(database.database_type ?? database.type ?? "keydb").replace("standalone-", "");
}
