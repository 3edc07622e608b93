import { expect, test } from "vitest";
import { provider } from "./provider.ts";
import routes from "./routes.json" with { type: "json" };

/** The routes that no operation shows as its own, and why. */
const EXCLUDED = {
  "GET /teams/current": "get_current_team falls back on it before 4.3",
  "GET /teams/current/members": "list_current_team_members falls back on it before 4.3",
  "POST /services/{uuid}/applications/{app_uuid}/logs": "the same read as the GET",
  ...Object.fromEntries(
    ["applications", "databases", "services"].flatMap((kind) => [
      [`POST /${kind}/{uuid}/envs`, "the bulk route also creates a single variable"],
      [`PATCH /${kind}/{uuid}/envs`, "the bulk route also changes a single variable"],
    ]),
  ),
};

/** Operations name a placeholder after their argument, which need not be the spec's name. */
const shapeOf = ({ method, path }) => `${method} ${path.replace(/\{\w+\}/g, "{}")}`;

test("each route is reached by an operation, or excluded for a reason", () => {
  const reached = new Set(provider.operations.map(shapeOf));
  const missing = Object.entries(routes).filter(([, route]) => !reached.has(shapeOf(route)));
  expect(missing.map(([key]) => key).sort()).toEqual(Object.keys(EXCLUDED).sort());
});

test("no operation names a route that Coolify lacks, or shares an id", () => {
  const known = new Set(Object.values(routes).map(shapeOf));
  expect(provider.operations.filter((each) => !known.has(shapeOf(each))).map(({ id }) => id)).toEqual([]);
  expect(new Set(provider.operations.map(({ id }) => id)).size).toBe(provider.operations.length);
});
