import { vi } from "vitest";
import { CADDY_IMAGES, PROXY_IMAGE, RECIPES } from "./images/recipes.ts";
import { docker, dockerLines, run } from "./programs.ts";
import { PROXY, PROXY_NETWORK, PROXY_PATHS, startProxy, traefikApi } from "./servers/proxy.ts";
import { restoreTags } from "./servers/registry.ts";

/** Large, and so slow to pull again. */
const KEPT_IMAGES = [
  PROXY_IMAGE,
  ...CADDY_IMAGES,
  ...Object.keys({ ...RECIPES.postgres.images, ...RECIPES.redis.images }),
];

async function removeAll(command, names) {
  if (names.length > 0) await docker(...command, ...names);
}

/** Leaves a new server: a running proxy on its network, and no other container, network, volume or file in /data. */
export async function resetLab() {
  const containers = await dockerLines("ps", "--all", "--format", "{{.Names}} {{.State}}");
  const others = containers.filter((line) => line !== `${PROXY} running`).map((line) => line.split(" ")[0]);
  await removeAll(["rm", "--force", "--volumes"], others);

  const networks = await dockerLines("network", "ls", "--filter", "type=custom", "--format", "{{.Name}}");
  for (const network of networks.filter((name) => name !== PROXY_NETWORK)) {
    for (const member of await dockerLines("ps", "--quiet", "--filter", `network=${network}`)) {
      await docker("network", "disconnect", network, member);
    }
    await docker("network", "rm", network);
  }

  await removeAll(["volume", "rm"], await dockerLines("volume", "ls", "--quiet"));
  const tags = await dockerLines("images", "--format", "{{.Repository}}:{{.Tag}}");
  const unwanted = tags.filter((tag) => !tag.endsWith(":<none>") && !KEPT_IMAGES.includes(tag));
  await removeAll(["rmi", "--force"], unwanted);
  await docker("image", "prune", "--force");

  restoreTags();
  const exceptProxy = PROXY_PATHS.flatMap((path) => ["!", "-path", path]);
  await run("find", ["/data", "-mindepth", "1", ...exceptProxy, "-delete"]);
  if (!containers.includes(`${PROXY} running`)) await startProxy();

  // Traefik learns of the removals a moment later.
  const hasNoRoutes = async () =>
    (await traefikApi("http/routers")).every(({ provider }) => provider !== "docker");
  await vi.waitUntil(hasNoRoutes, { timeout: 30_000 });
}
