import { dirname } from "node:path";
import { CADDY_ADDRESS } from "../addresses.ts";
import { curl, docker, logsOf, waitUntilReady, writeConfig } from "../programs.ts";

/** A published port only reaches an admin API that listens on the container's own address. */
export const GLOBAL_OPTIONS = "{\n\tadmin 0.0.0.0:2019\n\tauto_https off\n}\n";

/**
 * Runs one of `CADDY_IMAGES` until the next `resetLab`, with ports 80 and 2019 published on the names below
 * `caddy.lab.test`. So only one runs at a time.
 * - `caddyfile` is the whole file, which starts with `GLOBAL_OPTIONS`. Its sites are `http://NAME.caddy.lab.test`.
 * - `network` must exist.
 * - `mount` is `file`, `folder`, or either with `:ro`.
 * - `args` go to `docker run`.
 */
export async function startCaddyContainer(
  image,
  { name = "caddy", network = "bridge", caddyfile = GLOBAL_OPTIONS, mount = "file", args = [] } = {},
) {
  const path = writeConfig(`/data/${name}/Caddyfile`, caddyfile);
  const [what, mode = "rw"] = mount.split(":");
  const volume = what === "file" ? `${path}:/etc/caddy/Caddyfile` : `${dirname(path)}:/etc/caddy`;
  await docker(
    ...["run", "--detach", "--name", name, "--network", network, "--volume", `${volume}:${mode}`],
    ...[80, 2019].flatMap((port) => ["--publish", `${CADDY_ADDRESS}:${port}:${port}`]),
    ...args,
    image,
  );
  const adminUrl = `http://${CADDY_ADDRESS}:2019`;
  const waitUntilUp = () =>
    waitUntilReady(name, () => curl(`${adminUrl}/config/`), { log: () => logsOf(name) });
  await waitUntilUp();
  return {
    name,
    adminUrl,
    /** The Caddyfile's path on the host. */
    path,
    reload: () =>
      docker("exec", name, "caddy", "reload", "--config", "/etc/caddy/Caddyfile", "--adapter", "caddyfile"),
    restart: () => docker("restart", name).then(waitUntilUp),
  };
}
