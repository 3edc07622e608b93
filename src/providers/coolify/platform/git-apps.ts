import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { requestOf } from "../../../provider-kit/routes.ts";
import { listWorkloads } from "../api/workloads.ts";
import { create } from "../builders/create.ts";
import { type FieldRules, sameRule } from "../builders/fields.ts";
import { read } from "../builders/read.ts";
import { remove } from "../builders/remove.ts";
import { callRoute, records, routeOf } from "../builders/request.ts";
import { listRows, locateRow, type ResourceType } from "../builders/resource-type.ts";
import { update } from "../builders/update.ts";
import { blockIfInUse } from "./in-use.ts";
import { keyArgument, resolveKey, withKeyUuids } from "./keys.ts";
import { dangerOnChange } from "./rows.ts";

const REPOSITORIES = "GET /github-apps/{github_app_id}/repositories";
const BRANCHES = "GET /github-apps/{github_app_id}/repositories/{owner}/{repo}/branches";
const PUBLIC_HOST = /^https:\/\/((api\.)?github\.com|gitlab\.com)(\/|$)/;
const REPOINTS = "Changes where its applications get their code, or who may trigger their deployments.";

const fields: FieldRules = {
  ...sameRule(
    `organization group_name app_id installation_id client_id client_secret webhook_secret webhook_token
     private_key_uuid redirect_uri custom_user custom_port`,
    dangerOnChange(REPOINTS),
  ),
  ...sameRule("html_url api_url", {
    normalize: (url) => String(url).replace(/(?<!\/)\/+$/, ""),
    danger({ creating, after }) {
      if (!creating) return REPOINTS;
      return !PUBLIC_HOST.test(String(after)) && "Coolify will send this app's credentials to that address.";
    },
  }),
  is_system_wide: { danger: "Every team on the instance can use it to reach its repositories." },
};

async function assessRemoval(context: Context, row: JsonObject, model: string) {
  const users = (await listWorkloads(context, "application")).filter(
    ({ source_type, source_id }) => String(source_type).endsWith(model) && source_id === row.id,
  );
  return blockIfInUse(row, users, "Give those another source first.");
}

const listedGithubApps: ResourceType = {
  noun: "GitHub app",
  param: "github_app_id",
  key: "id",
  list: "GET /github-apps",
};

const githubApps: ResourceType = {
  ...listedGithubApps,
  list: async (context) => withKeyUuids(context, await listRows(context, listedGithubApps, {})),
  fields,
};

const gitlabApps: ResourceType = {
  noun: "GitLab app",
  param: "gitlab_app_id",
  key: "id",
  since: "4.3.0",
  list: "GET /gitlab-apps",
  fields,
};

const github = { keywords: "git source integration private repositories github_apps" };
const gitlab = { keywords: "git source integration private repositories oauth", since: gitlabApps.since };
const DISCONNECTS = "Coolify loses its access to the app's repositories.";

export const gitAppOperations = [
  read({
    ...github,
    id: "list_github_apps",
    summary: "List the GitHub apps through which Coolify reaches repositories",
    route: "GET /github-apps",
    columns: ["id", "uuid", "name", "organization", "html_url", "is_public", "is_system_wide"],
  }),
  read({
    ...github,
    id: "get_github_app",
    summary: "Get one GitHub app's settings",
    route: "GET /github-apps",
    args: { set: { github_app_id: z.string().min(1).describe("Or its name") } },
    fetch: async (context, args) => (await locateRow(context, githubApps, args)).row,
  }),
  read({
    id: "list_github_repositories",
    summary: "List the repositories that a GitHub app can reach",
    keywords: "repos github_apps list_repos",
    route: REPOSITORIES,
    resourceType: listedGithubApps,
    fetch: async (context, args) =>
      (await callRoute(context, { route: REPOSITORIES }, args, z.object({ repositories: records })))
        .repositories,
    columns: ["full_name", "private", "default_branch"],
    untrusted: true,
  }),
  read({
    id: "list_github_branches",
    summary: "List the branches of a repository that a GitHub app can reach",
    keywords: "github_apps list_branches",
    route: BRANCHES,
    resourceType: listedGithubApps,
    // `callRoute` would refuse a repository with a dot in its name as an invalid id.
    fetch: async ({ http }, args) =>
      (await http.json(requestOf(routeOf(BRANCHES), args), z.object({ branches: records }))).branches,
    columns: ["name", "protected"],
    untrusted: true,
  }),
  create(githubApps, {
    ...github,
    id: "create_github_app",
    summary: "Register an existing GitHub app with Coolify",
    route: "POST /github-apps",
    args: { set: { private_key_uuid: keyArgument } },
    resolve: resolveKey,
    undoneBy: "delete_github_app",
    outcome: (_, row) => ({ data: pick(row, ["uuid"]) }),
  }),
  update(githubApps, {
    ...github,
    id: "update_github_app",
    summary: "Change a GitHub app's name, installation or credentials",
    route: "PATCH /github-apps/{github_app_id}",
    args: { set: { private_key_uuid: keyArgument.optional() } },
    resolve: resolveKey,
  }),
  remove(listedGithubApps, {
    ...github,
    id: "delete_github_app",
    summary: "Remove a GitHub app that no application uses from Coolify",
    route: "DELETE /github-apps/{github_app_id}",
    danger: DISCONNECTS,
    assess: (context, row) => assessRemoval(context, row, "GithubApp"),
  }),
  read({
    ...gitlab,
    id: "list_gitlab_apps",
    summary: "List the GitLab apps through which Coolify reaches repositories",
    route: "GET /gitlab-apps",
    columns: ["id", "uuid", "name", "group_name", "html_url", "is_public", "is_system_wide"],
  }),
  create(gitlabApps, {
    ...gitlab,
    id: "create_gitlab_app",
    summary: "Register an existing GitLab app with Coolify",
    route: "POST /gitlab-apps",
    undoneBy: "delete_gitlab_app",
    outcome: (_, row) => ({ data: pick(row, ["uuid"]) }),
  }),
  update(gitlabApps, {
    ...gitlab,
    id: "update_gitlab_app",
    summary: "Change a GitLab app's name, group or credentials",
    route: "PATCH /gitlab-apps/{gitlab_app_id}",
  }),
  remove(gitlabApps, {
    ...gitlab,
    id: "delete_gitlab_app",
    summary: "Remove a GitLab app that no application uses from Coolify",
    route: "DELETE /gitlab-apps/{gitlab_app_id}",
    danger: DISCONNECTS,
    assess: (context, row) => assessRemoval(context, row, "GitlabApp"),
  }),
];
