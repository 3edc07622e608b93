import { OTHER_COLUMNS, OTHER_SETTINGS, WRITABLE_COLUMNS, WRITABLE_SETTINGS } from "./application-columns.ts";
import { sqlTimestamp } from "./columns.ts";
import { effectiveEnv } from "./env.ts";
import { addEnvs, place, type ResourceInit, type ResourceSim, splitDomains } from "./resource.ts";
import type { Placed } from "./server.ts";
import { type CoolifyState, identity, type World } from "./world.ts";

/**
 * How a deployment ends. After `build_fails` the old container keeps serving. `exits` and `unhealthy`
 * both end as `finished`; only the application's status shows the trouble, and only after the lag.
 */
export type DeploymentOutcome = "succeeds" | "build_fails" | "exits" | "unhealthy";

export interface ApplicationSim extends ResourceSim {
  kind: "application";
  /** Used up one per deployment, before `deploymentOutcome` applies. */
  nextDeployments: DeploymentOutcome[];
  /** As a standing outcome, `build_fails` spares restarts and rollbacks that reuse an image. */
  deploymentOutcome: DeploymentOutcome;
  /** The line that explains a failed build. */
  buildError: string;
  /** The branch's newest commit, which `HEAD` resolves to. */
  headCommit: string;
  commitMessage: string;
  /** Images on the host, newest first. */
  images: { tag: string; created_at: string }[];
  currentImage: string | null;
  /** The build configuration of the last deployment; a restart rebuilds when it differs. */
  builtWith: string;
  /** Destinations besides its own. Deployments do not reach them here. */
  additional: Placed[];
  /** Pull requests that have a preview. */
  pullRequests: number[];
  /** The container's output, one line each. */
  logs: string[];
}

type Columns = ReturnType<typeof identity> & typeof WRITABLE_COLUMNS & typeof OTHER_COLUMNS;

export type Application = Columns &
  ReturnType<typeof place>["placement"] & {
    name: string;
    settings: typeof WRITABLE_SETTINGS & typeof OTHER_SETTINGS;
    sim: ApplicationSim;
  };

export type ApplicationInit = ResourceInit &
  Partial<Columns> & {
    settings?: Partial<Application["settings"]>;
    sim?: Partial<Omit<ApplicationSim, "kind" | keyof ResourceSim>>;
  };

const DEFAULT_COLUMNS = { id: 0, uuid: "", name: "", ...WRITABLE_COLUMNS, ...OTHER_COLUMNS };
const DEFAULT_SETTINGS = { ...WRITABLE_SETTINGS, ...OTHER_SETTINGS };

/** Running and healthy, with one image and no history, unless the init says otherwise. */
export function addApplication(world: World, { settings, sim, ...init }: ApplicationInit): Application {
  const { random, jobs } = world;
  const placed = place(world, init);
  const headCommit = sim?.headCommit ?? random.hex(40);
  const application: Application = {
    // Copied whole and then overwritten: growing a row this wide key by key is slow over thousands.
    ...DEFAULT_COLUMNS,
    ...identity(world, "applications"),
    ...placed.placement,
    noindex_domains: [],
    git_repository: `example/${init.name}`,
    health_check_enabled: true,
    config_hash: random.hex(32),
    manual_webhook_secret_github: random.secret(),
    manual_webhook_secret_gitlab: random.secret(),
    manual_webhook_secret_bitbucket: random.secret(),
    manual_webhook_secret_gitea: random.secret(),
    last_online_at: sqlTimestamp(jobs.now),
    ...placed.columns,
    settings: { ...DEFAULT_SETTINGS, ...settings },
    sim: {
      kind: "application",
      ...placed.sim,
      nextDeployments: [],
      deploymentOutcome: "succeeds",
      buildError: "src/server.ts(14,24): error TS2307: Cannot find module './config/settings'.",
      headCommit,
      commitMessage: "Update dependencies",
      images: [{ tag: headCommit, created_at: imageTimestamp(jobs.now) }],
      currentImage: headCommit,
      builtWith: "",
      additional: [],
      pullRequests: [],
      logs: [`Listening on port ${init.ports_exposes ?? WRITABLE_COLUMNS.ports_exposes}`],
      ...sim,
    },
  };
  application.custom_labels ??= proxyLabels(application);
  addEnvs(world, application, placed.env);
  application.sim.builtWith = buildConfiguration(world.state, application);
  world.state.applications.push(application);
  return application;
}

export function imageTimestamp(ms: number): string {
  return `${sqlTimestamp(ms)} +0000 UTC`;
}

export function buildConfiguration(state: CoolifyState, application: Application): string {
  const { git_repository, git_branch, build_pack, install_command, build_command, base_directory } =
    application;
  const env = effectiveEnv(state, application, "is_buildtime");
  return JSON.stringify([
    git_repository,
    git_branch,
    build_pack,
    install_command,
    build_command,
    base_directory,
    env,
  ]);
}

/** Generated labels are stored as base64. */
function proxyLabels({ fqdn, uuid, ports_exposes }: Application): string | null {
  const labels = splitDomains(fqdn).flatMap((url, index) => [
    `traefik.http.routers.https-${index}-${uuid}.rule=Host(\`${url.replace(/^\w+:\/\/|[:/].*$/g, "")}\`)`,
    `traefik.http.routers.https-${index}-${uuid}.tls.certresolver=letsencrypt`,
    `traefik.http.services.https-${index}-${uuid}.loadbalancer.server.port=${ports_exposes}`,
  ]);
  return labels.length === 0
    ? null
    : Buffer.from(["traefik.enable=true", ...labels].join("\n")).toString("base64");
}
