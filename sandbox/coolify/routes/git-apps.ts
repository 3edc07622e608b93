import { SeededRandom } from "../../kit/random.ts";
import { httpUrl } from "../http/checks.ts";
import { readBody } from "../http/input.ts";
import { findPrivateKey } from "../http/lookup.ts";
import { hide } from "../http/present.ts";
import { created, ok, refuse } from "../http/replies.ts";
import { type Call, type Route, read, since, write } from "../http/route.ts";
import { save } from "../model/columns.ts";
import { addGithubApp, addGitlabApp, GITHUB_COLUMNS, GITLAB_COLUMNS } from "../model/git-app.ts";

const checks = { api_url: httpUrl, html_url: httpUrl };
const SECRETS = ["client_secret", "webhook_secret", "webhook_token"];

const present = ({ view }: Call, app: object) => hide(app, view, SECRETS);

/** These are addressed by number, not by uuid. */
function byId<App extends { id: number }>(apps: App[], id: string | undefined, host: string): App {
  return apps.find((app) => String(app.id) === id) ?? refuse(404, `${host} app not found`);
}

const findGithub = ({ state, params }: Call) => byId(state.githubApps, params.github_app_id, "GitHub");
const findGitlab = ({ state, params }: Call) => byId(state.gitlabApps, params.gitlab_app_id, "GitLab");

function readGithub(call: Call, required: string[] = []) {
  const { private_key_uuid, ...columns } = readBody(call, {
    fields: { ...GITHUB_COLUMNS, private_key_uuid: "" },
    required,
    checks,
  });
  return private_key_uuid
    ? { ...columns, private_key_id: findPrivateKey(call, private_key_uuid).id }
    : columns;
}

function readGitlab(call: Call, required: string[] = []) {
  const columns = readBody(call, { fields: GITLAB_COLUMNS, required, checks });
  return columns.html_url
    ? { api_url: `${columns.html_url.replace(/\/$/, "")}/api/v4`, ...columns }
    : columns;
}

function destroy<App extends { id: number }>(
  { state }: Call,
  apps: App[],
  app: App,
  host: "GitHub" | "GitLab",
) {
  const model = `App\\Models\\${host === "GitHub" ? "Github" : "Gitlab"}App`;
  const users = state.applications.filter((row) => row.source_type === model && row.source_id === app.id);
  if (users.length > 0) {
    refuse(
      409,
      `This ${host} app is being used by ${users.length} application(s). Please delete all applications first.`,
    );
  }
  apps.splice(apps.indexOf(app), 1);
  return ok({ message: `${host} app deleted successfully` });
}

function repositories(call: Call) {
  const { sim, html_url } = findGithub(call);
  const rows = sim.repositories.map((full_name, index) => {
    const [login, name] = full_name.split("/");
    return {
      id: 500_001 + index,
      name,
      full_name,
      private: true,
      owner: { login },
      html_url: `${html_url}/${full_name}`,
      default_branch: sim.branches[0],
    };
  });
  return ok({ repositories: rows });
}

function branches(call: Call) {
  const { sim } = findGithub(call);
  const repository = `${call.params.owner}/${call.params.repo}`;
  if (!sim.repositories.includes(repository))
    refuse(404, "Error loading branches from GitHub.", { error: "Not Found" });
  const sha = (name: string) => new SeededRandom(`${repository} ${name}`).hex(40);
  return ok({
    branches: sim.branches.map((name) => ({ name, commit: { sha: sha(name) }, protected: false })),
  });
}

const GITHUB_REQUIRED = [
  "name",
  "html_url",
  "app_id",
  "installation_id",
  "client_id",
  "client_secret",
  "private_key_uuid",
];

export const gitAppRoutes: Route[] = [
  read("/github-apps", (call) => ok(call.state.githubApps.map((app) => present(call, app)))),
  write("POST", "/github-apps", (call) =>
    created(present(call, addGithubApp(call, readGithub(call, GITHUB_REQUIRED)))),
  ),
  write("PATCH", "/github-apps/{github_app_id}", (call) =>
    ok({
      message: "GitHub app updated successfully",
      data: present(call, save(call, findGithub(call), readGithub(call))),
    }),
  ),
  write("DELETE", "/github-apps/{github_app_id}", (call) =>
    destroy(call, call.state.githubApps, findGithub(call), "GitHub"),
  ),
  read("/github-apps/{github_app_id}/repositories", repositories),
  read("/github-apps/{github_app_id}/repositories/{owner}/{repo}/branches", branches),
  ...since("4.3.0", [
    read("/gitlab-apps", (call) => ok(call.state.gitlabApps.map((app) => present(call, app)))),
    write("POST", "/gitlab-apps", (call) =>
      created(present(call, addGitlabApp(call, readGitlab(call, ["name", "html_url"])))),
    ),
    write("PATCH", "/gitlab-apps/{gitlab_app_id}", (call) =>
      ok({
        message: "GitLab app updated successfully",
        data: present(call, save(call, findGitlab(call), readGitlab(call))),
      }),
    ),
    write("DELETE", "/gitlab-apps/{gitlab_app_id}", (call) =>
      destroy(call, call.state.gitlabApps, findGitlab(call), "GitLab"),
    ),
  ]),
];
