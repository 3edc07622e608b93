import { adaptRawRoute } from "../caddy/adapt.ts";
import { dialsOf, handlersOf, parseRoutes } from "../caddy/inspect.ts";
import type { Context, Route } from "../http/context.ts";
import { ApiError } from "../http/replies.ts";
import { RAW_ROUTE_FIELDS, type RawRoute } from "../model/rows.ts";
import { has } from "../model/version.ts";
import { findServer } from "../model/world.ts";
import { isInternal } from "./guards.ts";
import { type Resource, resourceRoutes, toggleRoute } from "./resource.ts";

const rawRoutes: Resource<typeof RAW_ROUTE_FIELDS> = {
  path: "/api/v1/raw-routes",
  table: "rawRoutes",
  rows: (state) => state.rawRoutes,
  fields: RAW_ROUTE_FIELDS,
  since: { listen: "rawListen" },
  ignoredOnUpdate: ["listen"],
  oldestFirst: true,
  deletesBlindly: true,
  syncs: "cookie's server",
  async prepare(context, draft, changes) {
    const textWins = has(context.state, "caddyfileWins");
    if (textWins && changes.caddyfile_src) await deriveFromText(context, draft);
    else if (textWins && changes.json_data) draft.caddyfile_src = "";
    if (draft.id === 0 && !draft.json_data) {
      throw new ApiError(400, textWins ? "json_data or caddyfile_src is required" : "json_data is required");
    }
    guardContent(context, draft);
  },
};

export const rawRouteRoutes: Route[] = [...resourceRoutes(rawRoutes), toggleRoute(rawRoutes)];

/** Any `json_data` sent beside the text is lost. */
async function deriveFromText({ state, serverId }: Context, draft: RawRoute): Promise<void> {
  const adapted = await adaptRawRoute(findServer(state, serverId), draft.caddyfile_src);
  if ("error" in adapted) throw new ApiError(400, adapted.error);
  Object.assign(draft, adapted);
}

function guardContent({ state, user }: Context, { json_data, caddyfile_src }: RawRoute): void {
  if (user.role === "admin" || !has(state, "rawRouteGuard")) return;
  const routes = parseRoutes(json_data);
  const refuse = (what: string) => new ApiError(400, `only an admin may use ${what}`);
  if (handlersOf(routes).some(({ handler }) => handler === "file_server")) throw refuse("file serving");
  if (dialsOf(routes).some((address) => isInternal(state, address))) throw refuse("an internal upstream");
  if (/\{(env\.|file\.|\$)/.test(json_data + caddyfile_src)) throw refuse("environment or file placeholders");
}
