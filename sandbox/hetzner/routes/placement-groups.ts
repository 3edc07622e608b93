import { deleteRoute, type Kind, readRoutes, uniqueName, updateRoute } from "../http/collection.ts";
import { post, type Route } from "../http/route.ts";
import { addPlacementGroup } from "../model/builders.ts";
import { ApiError } from "../model/errors.ts";
import type { PlacementGroup } from "../model/rows.ts";
import { serversIn } from "../model/server.ts";
import { ids } from "../model/table.ts";

export const placementGroups: Kind<PlacementGroup> = {
  path: "/placement_groups",
  key: "placement_group",
  filters: ["type"],
  rows: ({ project }) => project.placement_groups,
  render: (call, group) => ({ ...group, servers: ids(serversIn(call, group)) }),
};

export const placementGroupRoutes: Route[] = [
  ...readRoutes(placementGroups),
  updateRoute(placementGroups),
  deleteRoute(placementGroups, {
    plan(call, group) {
      if (serversIn(call, group).length > 0) throw new ApiError("resource_in_use", "the group has servers");
      return {};
    },
  }),
  post("/placement_groups", (call) => {
    const group = addPlacementGroup(call, {
      name: uniqueName(call, call.project.placement_groups),
      type: call.body.oneOf("type", ["spread"]),
      labels: call.body.labels(),
    });
    return { placement_group: placementGroups.render(call, group), action: null };
  }),
];
