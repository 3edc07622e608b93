import { lockOf, type Resource, type Work } from "../model/actions.ts";
import { ApiError, duplicate, found } from "../model/errors.ts";
import { parseSelector } from "../model/labels.ts";
import type { Labels } from "../model/rows.ts";
import { removeWhere } from "../model/table.ts";
import { filtered, paged, sorted } from "./listing.ts";
import { begin, type Call, get, post, type Route } from "./route.ts";

export interface Item {
  id: number | string;
  name: string | null;
  labels?: Labels;
  protection?: { delete?: boolean; change?: boolean };
}

/** One type of resource. The routes that all types share are made from this. */
export interface Kind<T extends Item> {
  /** Its last segment is the key of a list reply. */
  path: string;
  /** The key of a single reply, and the type in an Action's resources. */
  key: string;
  /** What follows `path` to name one row. Default `{id}`. */
  item?: string;
  rows(call: Call): T[];
  render(call: Call, row: T): object;
  /** By default the last path parameter is the id. */
  find?(call: Call): T | undefined;
  /** Fields that a query parameter of the same name filters by, besides `name`. */
  filters?: string[];
  /** Any other filter. */
  listed?(call: Call, row: T): boolean;
  sort?: string[];
  /** For sort keys that the row does not hold. */
  sortedAs?(row: T): object;
  /** False for a list that comes whole and without `meta`. */
  maxPageSize?: number | false;
  /** For nested rows, whose Actions belong to the parent. */
  subject?(call: Call, row: T): Subject;
}

interface Subject {
  resources: Resource[];
  locks?: string[];
}

export interface Plan extends Pick<Work, "done" | "failed"> {
  /** Other resources that it involves and locks. */
  also?: Resource[];
  /** Others that it involves without locking them. */
  mentions?: Resource[];
  /** Runs once the Action is accepted, and may return more fields for the reply. */
  started?(): object | undefined;
}

export function itemPath<T extends Item>(kind: Kind<T>): string {
  return `${kind.path}/${kind.item ?? "{id}"}`;
}

export function rowOf<T extends Item>(kind: Kind<T>, call: Call): T {
  const id = Object.values(call.params).at(-1);
  return found(kind.find ? kind.find(call) : kind.rows(call).find((row) => String(row.id) === id), kind.key);
}

function subjectOf<T extends Item>(kind: Kind<T>, call: Call, row: T): Required<Subject> {
  const { resources, locks } = kind.subject?.(call, row) ?? { resources: [{ id: +row.id, type: kind.key }] };
  return { resources, locks: locks ?? resources.map(lockOf) };
}

export function uniqueName(call: Call, rows: Item[], self?: Item): string {
  const name = call.body.matching("name", /^\S(.{0,253}\S)?$/, "must have 1 to 255 characters");
  if (rows.some((row) => row !== self && row.name === name)) throw duplicate("name");
  return name;
}

export function assertUnprotected({ protection }: Item): void {
  if (protection?.delete || protection?.change) throw new ApiError("protected", "the resource is protected");
}

export function readRoutes<T extends Item>(kind: Kind<T>): Route[] {
  const { filters = [], sort = ["id", "name", "created"], maxPageSize } = kind;
  const plural = kind.path.slice(kind.path.lastIndexOf("/") + 1);
  return [
    get(kind.path, (call) => {
      const selectors = call.query("label_selector").filter(Boolean).map(parseSelector);
      const matching = filtered(call, kind.rows(call), ["name", ...filters]).filter(
        (row) => selectors.every((holds) => holds(row.labels ?? {})) && (kind.listed?.(call, row) ?? true),
      );
      const rows = sorted(call, matching, sort, kind.sortedAs);
      const render = (row: T) => kind.render(call, row);
      if (maxPageSize === false) return { [plural]: rows.map(render) };
      return paged(call, plural, rows, render, maxPageSize);
    }),
    get(itemPath(kind), (call) => ({ [kind.key]: kind.render(call, rowOf(kind, call)) })),
  ];
}

interface Update<T> {
  fixedName?: boolean;
  /** Reads the fields other than name and labels. It must not change the row. */
  fields?(call: Call, row: T): Partial<T>;
  /** Runs before the change; what it returns runs after. */
  around?(call: Call, row: T): () => void;
}

export function updateRoute<T extends Item>(kind: Kind<T>, update: Update<T> = {}): Route {
  return {
    method: "PUT",
    path: itemPath(kind),
    handle(call) {
      const row = rowOf(kind, call);
      const renames = !update.fixedName && call.body.has("name");
      const changes = {
        name: renames ? uniqueName(call, kind.rows(call), row) : row.name,
        labels: call.body.labels(row.labels),
        ...update.fields?.(call, row),
      };
      const afterwards = update.around?.(call, row);
      Object.assign(row, changes);
      afterwards?.();
      return { status: 200, body: { [kind.key]: kind.render(call, row) } };
    },
  };
}

interface Deletion<T> {
  /** With a command the row goes when that Action ends; without, at once and with a 204. */
  command?: string;
  status?: number;
  /** May refuse. Its `done` removes what goes with the row. */
  plan?(call: Call, row: T): Plan;
}

export function deleteRoute<T extends Item>(kind: Kind<T>, deletion: Deletion<T> = {}): Route {
  const { command, status = 201 } = deletion;
  return {
    method: "DELETE",
    path: itemPath(kind),
    handle(call) {
      const row = rowOf(kind, call);
      const subject = subjectOf(kind, call, row);
      assertUnprotected(row);
      call.world.actions.assertUnlocked(subject.locks);
      const plan = deletion.plan?.(call, row) ?? {};
      const done = () => {
        removeWhere(kind.rows(call), (other) => other === row);
        plan.done?.();
      };
      if (command) return { status, body: carryOut(call, command, subject, { ...plan, done }) };
      done();
      return { status: 204 };
    },
  };
}

/** `POST …/actions/<name>`. The plan checks the request and says what changes when the Action ends. */
export function actionRoute<T extends Item>(
  kind: Kind<T>,
  name: string,
  command: string,
  plan: (call: Call, row: T) => Plan,
  status?: number,
): Route {
  const write = (call: Call) => {
    const row = rowOf(kind, call);
    const subject = subjectOf(kind, call, row);
    call.world.actions.assertUnlocked(subject.locks);
    return carryOut(call, command, subject, plan(call, row));
  };
  return post(`${itemPath(kind)}/actions/${name}`, write, status);
}

function carryOut(call: Call, command: string, subject: Required<Subject>, plan: Plan): object {
  const { also = [], mentions = [], done, failed } = plan;
  const resources = [...subject.resources, ...also, ...mentions];
  const locks = [...subject.locks, ...also.map(lockOf)];
  return { action: begin(call, { command, resources, locks, done, failed }), ...plan.started?.() };
}

/** The commonest plan. */
export function sets<T extends object>(row: T, changes: Partial<T>): Plan {
  return { done: () => Object.assign(row, changes) };
}

export function protectionRoute<T extends Item>(kind: Kind<T>, check?: (row: T, on: boolean) => void): Route {
  return actionRoute(kind, "change_protection", "change_protection", ({ body }, row) => {
    const on = body.boolean("delete", row.protection?.delete);
    check?.(row, on);
    return sets<Item>(row, { protection: { delete: on } });
  });
}
