import { findEnvironment, findProject } from "../http/lookup.ts";
import { presentResource, unfiltered } from "../http/present.ts";
import { ok } from "../http/replies.ts";
import { type Call, type Route, read } from "../http/route.ts";
import type { Engine } from "../model/engines.ts";
import type { Resource } from "../model/resource.ts";

/** KeyDB, Dragonfly and ClickHouse are left out, as they are in Coolify. */
function environmentDetail(call: Call) {
  const { state, view } = call;
  const environment = findEnvironment(call);
  const within = (rows: Resource[]) =>
    rows
      .filter((row) => row.environment_id === environment.id)
      .map((row) => presentResource(row, unfiltered(view)));
  const databases = (engine: Engine) => within(state.databases.filter((row) => row.sim.engine === engine));
  return ok({
    ...environment,
    applications: within(state.applications),
    services: within(state.services),
    postgresqls: databases("postgresql"),
    mysqls: databases("mysql"),
    mariadbs: databases("mariadb"),
    mongodbs: databases("mongodb"),
    redis: databases("redis"),
  });
}

export const projectRoutes: Route[] = [
  read("/projects", ({ state }) =>
    ok(state.projects.map(({ id, uuid, name, description }) => ({ id, uuid, name, description }))),
  ),
  read("/projects/{uuid}", (call) => ok(findProject(call))),
  read("/projects/{uuid}/environments", (call) =>
    ok(findProject(call).environments.map(({ id, uuid, name }) => ({ id, uuid, name }))),
  ),
  read("/projects/{uuid}/{environment_name_or_uuid}", environmentDetail),
];
