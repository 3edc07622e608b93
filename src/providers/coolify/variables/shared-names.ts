import { mapConcurrently } from "../../../core/concurrently.ts";
import { toProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { SharedVariable } from "../../../provider-api/resource.ts";
import { readAllProjects } from "../api/projects.ts";
import { requireVersion } from "../api/version.ts";
import { callRoute, records } from "../builders/request.ts";
import { SHARED_PATHS } from "./shared-values.ts";

/** Each takes one request. */
const MAX_OWNERS = 60;
const READS_AT_ONCE = 4;

interface Owner {
  level: keyof typeof SHARED_PATHS;
  owner: string;
  ref?: string;
  address: JsonObject;
}

async function listOwners(context: Context): Promise<Owner[]> {
  const [projects, servers] = await Promise.all([readAllProjects(context), context.list("coolify_server")]);
  return [
    { level: "team", owner: "the team", address: {} },
    ...projects.flatMap(({ uuid, name, environments = [] }): Owner[] => {
      const ref = context.ref("project", uuid);
      return [
        { level: "project", owner: name, ref, address: { uuid } },
        ...environments.map((each): Owner => {
          const address = { uuid, environment_name_or_uuid: each.uuid };
          return { level: "environment", owner: `${name}, environment ${each.name}`, ref, address };
        }),
      ];
    }),
    ...servers.map(
      ({ id, kind, name }): Owner => ({
        level: "server",
        owner: name,
        ref: context.ref(kind, id),
        address: { uuid: id },
      }),
    ),
  ];
}

async function readNames(context: Context, { level, owner, ref, address }: Owner): Promise<SharedVariable[]> {
  const rows = await callRoute(context, { route: `GET ${SHARED_PATHS[level]}/envs` }, address, records);
  return rows.map(({ key }) => ({ name: String(key), reference: `{{${level}.${key}}}`, owner, ref }));
}

/** The names of the shared variables of the team, and of each project, environment and server. */
export async function listSharedVariables(context: Context) {
  await requireVersion(context, "4.3.0", "shared variables");
  const owners = await listOwners(context);
  const unread =
    owners.length > MAX_OWNERS
      ? [`One call reads those of at most ${MAX_OWNERS} projects, environments and servers.`]
      : [];
  const lists = await mapConcurrently(owners.slice(0, MAX_OWNERS), READS_AT_ONCE, (owner) =>
    readNames(context, owner).catch((error: unknown) => {
      unread.push(`Some ${owner.level} variables could not be read. ${toProblem(error).message}`);
      return [];
    }),
  );
  return { variables: lists.flat(), unread };
}
