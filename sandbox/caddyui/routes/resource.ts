import type { Reply } from "../../kit/exchange.ts";
import { sync } from "../caddy/sync.ts";
import { listed, mayManage } from "../http/access.ts";
import { readChanges } from "../http/body.ts";
import { type Context, pathId, type Route } from "../http/context.ts";
import { ApiError, ok } from "../http/replies.ts";
import { type Fields, type Row, timestamp } from "../model/rows.ts";
import { type Feature, has } from "../model/version.ts";
import { blankRow, type CaddyUiState, findServer, type Table, takeId } from "../model/world.ts";

/** How one of the four `/api/v1` resources departs from the rules they share. */
export interface Resource<F extends Fields> {
  path: string;
  table: Table;
  rows(state: CaddyUiState): (Row & F)[];
  fields: F;
  /** Fields that older versions neither read nor return. */
  since?: Record<string, Feature>;
  ignoredOnUpdate?: string[];
  /** Columns that are returned besides those of every row. */
  alsoReturns?: (keyof Row)[];
  withheld?(context: Context, row: Row): string[];
  oldestFirst?: boolean;
  /** Old versions do not look before they delete. */
  deletesBlindly?: boolean;
  /** Whose Caddy hears of a change. */
  syncs: "row's server" | "cookie's server" | "nothing";
  /** Checks and completes the row as it would be stored. Its id is 0 on a create. */
  prepare(context: Context, draft: Row & F, changes: Partial<F>): void | Promise<void>;
  beforeDelete?(context: Context, row: Row & F): void;
}

export function resourceRoutes<F extends Fields>(resource: Resource<F>): Route[] {
  const { path } = resource;
  const one = `${path}/{id}`;
  const routes: Route[] = [
    { method: "GET", path, handle: (context) => list(context, resource) },
    { method: "POST", path, handle: (context) => create(context, resource) },
    {
      method: "GET",
      path: one,
      handle: (context) => ok(present(context, resource, findRow(context, resource))),
    },
    { method: "PUT", path: one, handle: (context) => update(context, resource) },
    { method: "DELETE", path: one, handle: (context) => remove(context, resource) },
  ];
  return routes.map((route) => ({ ...route, since: "api" }));
}

export function toggleRoute<F extends Fields & { enabled: boolean }>(resource: Resource<F>): Route {
  return {
    method: "POST",
    path: `${resource.path}/{id}/toggle`,
    since: "api",
    async handle(context) {
      const row = findRow(context, resource);
      const enabled = !row.enabled;
      await save(context, resource, Object.assign(row, { enabled }));
      return ok({ id: row.id, enabled });
    },
  };
}

/** On any server: the cookie plays no part. */
export function findRow<F extends Fields>(context: Context, resource: Resource<F>): Row & F {
  const id = pathId(context);
  if (id === undefined) throw new ApiError(400, "invalid id");
  const row = resource.rows(context.state).find((candidate) => candidate.id === id);
  if (!row) throw new ApiError(404, "not found");
  if (has(context.state, "byIdChecks") && !mayManage(context, row)) throw new ApiError(403, "forbidden");
  return row;
}

/** Stamps the row and syncs. How the sync went is dropped. */
export async function save<F extends Fields>(
  context: Context,
  resource: Resource<F>,
  row: Row,
): Promise<void> {
  row.updated_at = timestamp();
  if (resource.syncs !== "nothing") await sync(context.world, serverToSync(context, resource, row));
}

function list<F extends Fields>(context: Context, resource: Resource<F>): Reply {
  const rows = listed(context, resource.rows(context.state));
  return ok((resource.oldestFirst ? rows : rows.reverse()).map((row) => present(context, resource, row)));
}

async function create<F extends Fields>(context: Context, resource: Resource<F>): Promise<Reply> {
  const { world, state, user, serverId, text } = context;
  const changes = readChanges(text, resource.fields, tooNew(state, resource));
  const row = { ...resource.fields, ...changes, ...blankRow(serverId, user.role === "admin" ? 0 : user.id) };
  await resource.prepare(context, row, changes);
  resource.rows(state).push(Object.assign(row, { id: takeId(world, resource.table) }));
  await save(context, resource, row);
  return { status: 201, body: present(context, resource, row) };
}

async function update<F extends Fields>(context: Context, resource: Resource<F>): Promise<Reply> {
  const row = findRow(context, resource);
  const unread = [...tooNew(context.state, resource), ...(resource.ignoredOnUpdate ?? [])];
  const changes = readChanges(context.text, resource.fields, unread);
  const draft = { ...row, ...changes };
  await resource.prepare(context, draft, changes);
  await save(context, resource, Object.assign(row, draft));
  return ok(present(context, resource, row));
}

async function remove<F extends Fields>(context: Context, resource: Resource<F>): Promise<Reply> {
  const { world, state } = context;
  const rows = resource.rows(state);
  const id = pathId(context);
  const isMissing = id !== undefined && !rows.some((row) => row.id === id);
  if (isMissing && resource.deletesBlindly && !has(state, "byIdChecks")) return ok({ deleted: true, id });

  const row = findRow(context, resource);
  resource.beforeDelete?.(context, row);
  const copies = pairedCopies(state, rows, row);
  for (const gone of [row, ...copies]) rows.splice(rows.indexOf(gone), 1);
  if (resource.syncs !== "nothing") {
    for (const serverId of [serverToSync(context, resource, row), ...copies.map((copy) => copy.server_id)]) {
      await sync(world, serverId, { evenIfEmpty: has(state, "lastRowSync") });
    }
  }
  return ok({ deleted: true, id });
}

function pairedCopies<R extends Row>(state: CaddyUiState, rows: R[], row: R): R[] {
  const spreads = has(state, "pairedDeletes") && findServer(state, row.server_id)?.sim.spreadsDeletes;
  return spreads && row.sim.pair
    ? rows.filter((other) => other !== row && other.sim.pair === row.sim.pair)
    : [];
}

function serverToSync<F extends Fields>(context: Context, resource: Resource<F>, row: Row): number {
  return resource.syncs === "row's server" ? row.server_id : context.serverId;
}

function present<F extends Fields>(context: Context, resource: Resource<F>, row: Row & F): unknown {
  const { state } = context;
  const absent = [...tooNew(state, resource), ...(resource.withheld?.(context, row) ?? [])];
  const names = ["id", ...(resource.alsoReturns ?? []), ...Object.keys(resource.fields)];
  return {
    ...Object.fromEntries(names.filter((name) => !absent.includes(name)).map((name) => [name, row[name]])),
    owner_email: state.users.find(({ id }) => id === row.owner_id)?.email ?? "",
    created_at: row.created_at,
    updated_at: row.updated_at,
  };
}

function tooNew<F extends Fields>(state: CaddyUiState, { since = {} }: Resource<F>): string[] {
  return Object.entries(since).flatMap(([name, feature]) => (has(state, feature) ? [] : [name]));
}
