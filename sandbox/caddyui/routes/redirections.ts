import type { Route } from "../http/context.ts";
import { ApiError } from "../http/replies.ts";
import { REDIRECTION_FIELDS } from "../model/rows.ts";
import { refuseDuplicate } from "./guards.ts";
import { type Resource, resourceRoutes, toggleRoute } from "./resource.ts";

const redirections: Resource<typeof REDIRECTION_FIELDS> = {
  path: "/api/v1/redirection-hosts",
  table: "redirections",
  rows: (state) => state.redirections,
  fields: REDIRECTION_FIELDS,
  ignoredOnUpdate: ["certificate_id"],
  syncs: "cookie's server",
  prepare(context, draft) {
    if (!draft.domains || !draft.forward_domain) {
      throw new ApiError(400, "domains and forward_domain are required");
    }
    // The cookie's server, even when the row is on another.
    refuseDuplicate(context, draft, context.serverId);
  },
};

export const redirectionRoutes: Route[] = [...resourceRoutes(redirections), toggleRoute(redirections)];
