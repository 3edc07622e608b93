import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { expect, test } from "vitest";
import { DOCKER_SOCKET } from "../test/lab/addresses.ts";
import { SITE } from "../test/lab/images/recipes.ts";
import { docker } from "../test/lab/programs.ts";
import { scratchDir } from "../test/support/stack.ts";
import { stackhand } from "./commands.ts";
import { median, report, rows, timed } from "./report.ts";
import { using } from "./server.ts";

const PROJECTS = 100;
const SERVICES = ["web", "worker", "cron", "db", "cache"];
const ROUNDS = 9;
/** Longer than lists are cached. */
const PAUSE_MS = 5200;

/** Creates a container with the labels that Compose and a route for Traefik give it, and does not start it. */
function create(project: string, service: string) {
  const labels = {
    "com.docker.compose.config-hash": Buffer.from(`${project}/${service}`.padEnd(32)).toString("hex"),
    "com.docker.compose.container-number": 1,
    "com.docker.compose.oneoff": "False",
    "com.docker.compose.project": project,
    "com.docker.compose.project.config_files": `/srv/${project}/compose.yaml`,
    "com.docker.compose.project.working_dir": `/srv/${project}`,
    "com.docker.compose.service": service,
    "com.docker.compose.version": "5.5.0",
    ...(service === "web" && {
      "traefik.enable": true,
      [`traefik.http.routers.${project}.rule`]: `Host(\`${project}.lab.test\`)`,
    }),
  };
  const options = Object.entries(labels).map((label) => `--label=${label.join("=")}`);
  return docker("create", `--name=${project}-${service}-1`, ...options, `${SITE}:2.0`);
}

test("find over 500 containers", { timeout: 600_000 }, async () => {
  await docker("rm", "--force", "coolify-proxy");
  await docker("pull", `${SITE}:2.0`);
  const names = Array.from({ length: PROJECTS }, (_, index) =>
    SERVICES.map((service) => [`app${index}`, service]),
  );
  const limit = pLimit(4);
  await Promise.all(names.flat().map(([project, service]) => limit(create, project, service)));

  const times = { find: [], ps: [] };
  await using(
    stackhand(scratchDir(), { STACKHAND_DOCKER_HOST: `unix://${DOCKER_SOCKET}` }),
    async ({ call }) => {
      // The containers, their projects and the host.
      const find = async () => expect(JSON.parse(await call("find", {})).total).toBe(601);
      report("the first find, which loads the provider, ms", await timed(find));
      for (let round = 0; round < ROUNDS; round++) {
        await sleep(PAUSE_MS / 2);
        times.ps.push(await timed(() => docker("ps", "-a")));
        await sleep(PAUSE_MS / 2);
        times.find.push(await timed(find));
      }
    },
  );
  report("docker ps -a, ms", median(times.ps));
  report("an uncached find, ms", median(times.find));
  report("the same, as a multiple of docker ps -a", median(times.find) / median(times.ps), { most: 1.5 });
  console.table(rows, ["measure", "stackhand", "target", "met"]);
  expect(rows.filter(({ met }) => met === false)).toEqual([]);
});
