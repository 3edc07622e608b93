import type { Action } from "../model/actions.ts";
import { byId, gone, invalid } from "../model/errors.ts";
import { type Item, itemPath, type Kind, rowOf } from "./collection.ts";
import { filtered, paged, sorted } from "./listing.ts";
import { type Call, get, type Route } from "./route.ts";

const SORT = ["id", "command", "status", "started", "finished"];

export const actionRoutes: Route[] = [
  get("/actions", (call) => {
    if (call.query("id").length === 0) throw gone();
    if (call.query("id").some((id) => !/^\d+$/.test(id))) throw invalid("id", "must be an integer");
    return { actions: filtered(call, call.project.actions, ["id"]) };
  }),
  get("/actions/{id}", ({ project, params }) => one(project.actions, params.id)),
];

export function historyRoutes<T extends Item>(kind: Kind<T>): Route[] {
  const ofKind = ({ project }: Call, id?: Item["id"]) =>
    project.actions.filter(({ resources }) =>
      resources.some((resource) => resource.type === kind.key && (id === undefined || resource.id === id)),
    );
  const ofRow = (call: Call) => ofKind(call, rowOf(kind, { ...call, params: withoutAction(call) }).id);
  return [
    get(`${kind.path}/actions`, (call) => list(call, ofKind(call))),
    get(`${kind.path}/actions/{id}`, (call) => one(ofKind(call), call.params.id)),
    get(`${itemPath(kind)}/actions`, (call) => list(call, ofRow(call))),
    get(`${itemPath(kind)}/actions/{action_id}`, (call) => one(ofRow(call), call.params.action_id)),
  ];
}

function withoutAction({ params }: Call): Call["params"] {
  return Object.fromEntries(Object.entries(params).filter(([name]) => name !== "action_id"));
}

function list(call: Call, actions: Action[]): object {
  const rows = sorted(call, filtered(call, actions, ["id", "status"]), SORT);
  return paged(call, "actions", rows, (action) => action);
}

function one(actions: Action[], id: string | undefined): object {
  return { action: byId(actions, Number(id), "action") };
}
