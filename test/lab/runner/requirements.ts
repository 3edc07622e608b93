import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const PROJECT = fileURLToPath(new URL("../../..", import.meta.url)).replace(/\/$/, "");

/** Each Debian package, with a file that shows that it is installed. */
const DEBIAN_PACKAGES = {
  "busybox-static": "/usr/share/doc/busybox-static/copyright",
  caddy: "/usr/bin/caddy",
  curl: "/usr/bin/curl",
  "docker-registry": "/usr/bin/docker-registry",
  "containernetworking-plugins": "/usr/lib/cni/bridge",
  "docker.io": "/usr/sbin/dockerd",
  iproute2: "/bin/ip",
  knot: "/usr/sbin/knotd",
  "mariadb-client": "/usr/bin/mariadb-dump",
  "mariadb-server-core": "/usr/sbin/mariadbd",
  nftables: "/usr/sbin/nft",
  "openssh-client": "/usr/bin/ssh",
  "openssh-server": "/usr/sbin/sshd",
  openssl: "/usr/bin/openssl",
  pebble: "/usr/bin/pebble",
  podman: "/usr/bin/podman",
  postgresql: "/usr/share/doc/postgresql/copyright",
  "redis-server": "/usr/bin/redis-server",
  socat: "/usr/bin/socat",
};

/** Each conda-forge environment in .tools, with its programs and their versions. */
const CONDA_ENVIRONMENTS = {
  caddy: { caddy: "2.11" },
  lab: { "docker-compose": "5.5", traefik: "3.7" },
};

/** All that keeps the lab from starting, each with its fix. */
export function missingRequirements({
  platform = process.platform,
  uid = process.getuid?.(),
  exists = existsSync,
} = {}) {
  const missing = [];
  if (platform !== "linux") missing.push(`Linux, and this is ${platform}. Use a Debian virtual machine.`);
  if (uid !== 0) missing.push("root, to make namespaces. Run: sudo npm run test:lab");
  else if (spawnSync("unshare", ["--net", "--mount", "true"]).status !== 0) {
    missing.push(
      "the right to make namespaces (CAP_SYS_ADMIN). Use a virtual machine or a privileged container.",
    );
  }

  const packages = Object.keys(DEBIAN_PACKAGES).filter((name) => !exists(DEBIAN_PACKAGES[name]));
  if (packages.length > 0) missing.push(`Debian packages. Run: apt-get install ${packages.join(" ")}`);

  for (const [name, versions] of Object.entries(CONDA_ENVIRONMENTS)) {
    const absent = Object.keys(versions).filter((each) => !exists(`${PROJECT}/.tools/${name}/bin/${each}`));
    const specs = Object.entries(versions).map((spec) => spec.join("="));
    const install = `micromamba create --yes --prefix "$PWD/.tools/${name}" --channel conda-forge`;
    if (absent.length > 0) missing.push(`${absent.join(" and ")}. Run: ${install} ${specs.join(" ")}`);
  }
  return missing;
}
