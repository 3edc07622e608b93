// `npm run test:lab`: runs Vitest in namespaces of its own. The arguments go to Vitest.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { missingRequirements, PROJECT } from "./requirements.ts";

const LOCK = "/run/lock/stackhand-lab.lock";
const EXIT_LOCKED = 75;
/** A proxy or a DOCKER_HOST from the caller's shell would send the lab's programs elsewhere. */
const INHERITED_VARIABLES = /^(STACKHAND_.*|CI|TERM|NO_COLOR|FORCE_COLOR)$/;

function fail(message) {
  process.stderr.write(`${message}\n`);
  process.exit(1);
}

const missing = missingRequirements();
if (missing.length > 0) fail(["The lab cannot start. It needs:", ...missing].join("\n- "));

// Node cannot ask for a parent-death signal for itself, and a killed npm passes nothing on.
const parent = process.ppid;
setInterval(() => process.ppid === parent || process.exit(1), 200).unref();

process.chdir(PROJECT);

// Cgroups outlive namespaces. The sweeper waits for its input to close, which a kill of this process also does.
const cgroup = `stackhand-lab-${randomBytes(4).toString("hex")}`;
const sweeper = spawn("sh", ["test/lab/runner/sweep-cgroups.sh", cgroup], {
  detached: true,
  stdio: ["pipe", "ignore", "inherit"],
});

const command = [
  // The kernel kills the lab when this process ends, however it ends.
  ["setpriv", "--pdeathsig", "KILL"],
  ["flock", "--nonblock", "--no-fork", `--conflict-exit-code=${EXIT_LOCKED}`, LOCK],
  ["unshare", "--net", "--mount", "--pid", "--ipc", "--uts", "--kill-child"],
  ["sh", "test/lab/runner/enter.sh", dirname(dirname(process.execPath))],
  [process.execPath, "node_modules/vitest/vitest.mjs", "run", "--config", "vitest.lab.config.ts"],
  process.argv.slice(2),
].flat();
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED_VARIABLES.test(name))),
  PATH: `/run/lab/bin:/usr/sbin:/usr/bin:/sbin:/bin:${dirname(process.execPath)}`,
  HOME: "/root",
  STACKHAND_LAB: "1",
  LAB_CGROUP: cgroup,
  // The tarballs that `npm ci` downloaded, from which the project's own image is built.
  LAB_NPM_CACHE: `${process.env.npm_config_cache ?? `${homedir()}/.npm`}/_cacache/content-v2`,
};
const [code] = await once(spawn(command[0], command.slice(1), { env, stdio: "inherit" }), "exit");

sweeper.stdin.end();
await once(sweeper, "exit");
if (code === EXIT_LOCKED) fail(`Another lab is running: it holds ${LOCK}. Run this again when it has ended.`);
process.exit(code ?? 1);
