import { presentResource, unfiltered } from "../http/present.ts";
import { ok } from "../http/replies.ts";
import { type Route, read, since } from "../http/route.ts";
import { allResources, resourceType } from "../model/resource.ts";

export const systemRoutes: Route[] = [
  read("/version", ({ state }) => ok(state.version)),
  read("/teams/current", ({ state }) => ok(state.team)),
  ...since("4.3.0", [read("/team", ({ state }) => ok(state.team))]),
  read("/resources", ({ state, view }) =>
    ok(
      allResources(state).map((row) =>
        Object.assign(presentResource(row, unfiltered(view)), { type: resourceType(row) }),
      ),
    ),
  ),
];
