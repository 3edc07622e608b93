import { LAB_DIR } from "../addresses.ts";
import { curl, run, startServer, writeConfig } from "../programs.ts";

const SOCKET = `${LAB_DIR}/podman.sock`;

export const podman = (...args) => run("podman", args);

/** Debian's Podman, as root. No systemd runs its health checks, so a test calls `podman healthcheck run`. */
export async function startPodman() {
  writeConfig(
    "/etc/containers/containers.conf",
    `[containers]
     cgroups = "no-conmon"
     default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
     [network]
     network_backend = "cni"
     [engine]
     cgroup_manager = "cgroupfs"
     events_logger = "file"
     runtime = "runc"`,
  );
  const server = await startServer(
    "podman",
    ["podman", "system", "service", "--time=0", `unix://${SOCKET}`],
    {
      ready: () => curl("--unix-socket", SOCKET, "http://localhost/_ping"),
    },
  );
  const limits = ["--cgroup-parent", process.env.LAB_CGROUP, "--memory=64m", "--pids-limit=256"];
  return {
    url: `unix://${SOCKET}`,
    /** `podman run` or `podman create`, within the lab's cgroup. */
    container: (command, name, ...args) => podman(command, "--name", name, ...limits, ...args),
    async stop() {
      await podman("rm", "--all", "--force", "--time=0");
      await server.stop();
    },
  };
}
