import type { Reply } from "../../kit/exchange.ts";
import { type Action, lockOf, type Work } from "../model/actions.ts";
import type { Scope } from "../model/world.ts";
import type { Input } from "./input.ts";

export interface Call extends Scope {
  params: Record<string, string>;
  /** Every value of a query parameter. */
  query(name: string): string[];
  body: Input;
}

export interface Route {
  method: string;
  path: string;
  handle(call: Call): Reply;
}

export function get(path: string, read: (call: Call) => object): Route {
  return { method: "GET", path, handle: (call) => ({ status: 200, body: read(call) }) };
}

export function post(path: string, write: (call: Call) => object, status = 201): Route {
  return { method: "POST", path, handle: (call) => ({ status, body: write(call) }) };
}

/** Starts an Action whatever else runs on its resources. */
export function enqueue({ world, project }: Scope, work: Work): Action {
  return world.actions.start(project.actions, work);
}

/** Starts an Action, or answers `locked`. */
export function begin(scope: Scope, work: Work): Action {
  scope.world.actions.assertUnlocked(work.locks ?? work.resources.map(lockOf));
  return enqueue(scope, work);
}
