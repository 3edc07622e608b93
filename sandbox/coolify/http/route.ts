import type { Reply, SimRequest } from "../../kit/exchange.ts";
import type { Ability, Token } from "../model/token.ts";
import type { World } from "../model/world.ts";
import type { Input } from "./input.ts";
import type { View } from "./present.ts";

export interface Call extends World {
  request: SimRequest;
  params: Record<string, string>;
  /** Query and body together. */
  input: Input;
  token: Token;
  view: View;
}

export interface Route {
  method: string;
  path: string;
  ability: Ability;
  mutating: boolean;
  /** Skips the checks that the API is on and that the caller is on the allowlist. */
  ungated?: boolean;
  /** The route exists from this version on. */
  since?: string;
  /** The route is gone from this version on. */
  before?: string;
  handle(call: Call): Reply;
}

type Handler = Route["handle"];

export function read(path: string, handle: Handler): Route {
  return { method: "GET", path, ability: "read", mutating: false, handle };
}

export function write(method: string, path: string, handle: Handler): Route {
  return { method, path, ability: "write", mutating: true, handle };
}

export function action(path: string, handle: Handler): Route {
  return { method: "POST", path, ability: "deploy", mutating: true, handle };
}

const moved = () => ({
  status: 405,
  headers: { allow: "POST" },
  body: { message: "This endpoint has changed to a POST request." },
});

function legacyGets(post: Route): Route[] {
  return [
    { ...post, method: "GET", before: "4.2.0" },
    { ...post, method: "GET", since: "4.2.0", mutating: false, handle: moved },
  ];
}

/** An action that old releases also ran on a GET, and that newer ones answer with a 405. */
export function legacyAction(path: string, handle: Handler): Route[] {
  const post = action(path, handle);
  return [post, ...legacyGets(post)];
}

/** A POST that old releases ran on a GET and on nothing else. */
export function formerlyGet(post: Route): Route[] {
  return [{ ...post, since: "4.2.0" }, ...legacyGets(post)];
}

export function since(version: string, routes: Route[]): Route[] {
  return routes.map((route) => ({ ...route, since: version }));
}
