import { openScenario, PLACEMENT, SITE_IMAGE } from "./site.ts";
import { openStack } from "./stack.ts";

/** Longer than any test, so that Coolify never refreshes a status by itself. */
const STATUS_LAG_MS = 3_600_000;

/** A compose file with one service for each tag of the site's image. */
export function composeFileOf(tags, more = {}) {
  const services = Object.entries(tags).map(([name, tag]) => [
    name,
    { image: `${SITE_IMAGE}:${tag}`, ...more[name] },
  ]);
  return JSON.stringify({ services: Object.fromEntries(services) });
}

/** A scenario whose `call` also has the server's Docker engine, as `box`. `blind` is the same Coolify without it. */
export async function openWitnessed({ box, apps, ...options } = {}) {
  const blind = await openScenario({ statusLagMs: STATUS_LAG_MS, ...options });
  const { sim, run, createFromGit } = blind;
  const connect = (docker) => openStack({ apps: { ...sim.connection, ...apps }, ...docker });
  const stack = connect({ box: { ...sim.dockerConnection, ...box } });
  return {
    ...blind,
    ...stack,
    blind,
    connect,
    control: (action, target, more) => stack.call("control", { action, targets: [target], ...more }),
    createService: (name, docker_compose_raw) =>
      run("create_service", { ...PLACEMENT, name, docker_compose_raw }),
    async createRedis(name) {
      await run("create_redis_database", { ...PLACEMENT, name });
      await run("update_database", { uuid: name, health_check_interval: 1 });
      return sim.database(name);
    },
    /** The application `shop`, without a domain. */
    createFromCompose(file) {
      const git_repository = "https://git.example.com/shop";
      sim.state.composeFiles[git_repository] = file;
      return createFromGit({
        git_repository,
        build_pack: "dockercompose",
        domains: undefined,
        ports_exposes: undefined,
      });
    },
  };
}
