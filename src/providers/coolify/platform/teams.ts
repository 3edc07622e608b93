import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { read } from "../builders/read.ts";
import { callRoute, record } from "../builders/request.ts";
import type { ResourceType } from "../builders/resource-type.ts";

/** Old versions keep notification credentials in a team's record, so only these fields are shown. */
const TEAM = ["id", "name", "description", "personal_team"];
const MEMBER = ["id", "name", "email", "two_factor_confirmed_at"];

const teams: ResourceType = { noun: "team", param: "id", key: "id", list: "GET /teams" };

/** `/team` exists from 4.3. Older versions have only `/teams/current`, which is now deprecated. */
async function readCurrentTeam(context: Context, rest: "" | "/members"): Promise<unknown> {
  const at = (path: "/team" | "/teams/current") =>
    callRoute(context, { route: `GET ${path}${rest}` }, {}, z.unknown());
  return (await undefinedOn(at("/team"), "unsupported")) ?? at("/teams/current");
}

export const teamOperations = [
  read({
    id: "list_teams",
    summary: "List the teams of the token's user",
    keywords: "organisations workspaces",
    route: "GET /teams",
    columns: TEAM,
  }),
  read({
    id: "get_team",
    summary: "Get one team by id or name",
    keywords: "teams",
    route: "GET /teams/{id}",
    resourceType: teams,
    fetch: async (context, args) =>
      pick(await callRoute(context, { route: "GET /teams/{id}" }, args, record), TEAM),
  }),
  read({
    id: "list_team_members",
    summary: "List the people in a team that you name",
    keywords: "users teams get_members",
    route: "GET /teams/{id}/members",
    resourceType: teams,
    columns: MEMBER,
  }),
  read({
    id: "get_current_team",
    summary: "Get the team that this token works in",
    keywords: "whoami my teams get_current",
    route: "GET /team",
    fetch: async (context) => pick(record.parse(await readCurrentTeam(context, "")), TEAM),
  }),
  read({
    id: "list_current_team_members",
    summary: "List the people in this token's team",
    keywords: "users who has access 2fa teams get_current_members",
    route: "GET /team/members",
    fetch: (context) => readCurrentTeam(context, "/members"),
    columns: MEMBER,
  }),
];
