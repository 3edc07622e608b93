import { SeededRandom } from "../../kit/random.ts";
import { noText } from "./columns.ts";
import { identity, type World } from "./world.ts";

const SHARED_COLUMNS = {
  name: "",
  custom_user: "git",
  custom_port: 22,
  client_id: noText,
  client_secret: noText,
  is_system_wide: false,
};

export const GITHUB_COLUMNS = {
  ...SHARED_COLUMNS,
  organization: noText,
  api_url: "https://api.github.com",
  html_url: "https://github.com",
  app_id: 100_001,
  installation_id: 200_001,
  webhook_secret: noText,
};

export const GITLAB_COLUMNS = {
  ...SHARED_COLUMNS,
  api_url: "https://gitlab.com/api/v4",
  html_url: "https://gitlab.com",
  group_name: noText,
  webhook_token: noText,
  redirect_uri: noText,
};

type Source = ReturnType<typeof identity> & { is_public: boolean; team_id: number };

export type GithubApp = Source &
  typeof GITHUB_COLUMNS & {
    private_key_id: number;
    /** What GitHub lets the app see. Every repository has the same branches. */
    sim: { repositories: string[]; branches: string[] };
  };
export type GitlabApp = Source & typeof GITLAB_COLUMNS;

export function addGithubApp(world: World, init: Partial<GithubApp>): GithubApp {
  const row = identity(world, "github_apps");
  // A stream of its own, so that an app does not shift the ids of the rows made after it.
  const random = new SeededRandom(row.uuid);
  const app = {
    ...row,
    ...GITHUB_COLUMNS,
    client_id: `Iv1.${random.hex(16)}`,
    client_secret: random.hex(40),
    webhook_secret: random.hex(40),
    private_key_id: 0,
    is_public: false,
    team_id: 0,
    sim: { repositories: ["example/shop", "example/api"], branches: ["main", "develop"] },
    ...init,
  };
  world.state.githubApps.push(app);
  return app;
}

export function addGitlabApp(world: World, init: Partial<GitlabApp>): GitlabApp {
  const app = {
    ...identity(world, "gitlab_apps"),
    ...GITLAB_COLUMNS,
    webhook_token: world.random.secret(32),
    is_public: false,
    team_id: 0,
    ...init,
  };
  world.state.gitlabApps.push(app);
  return app;
}
