import { timestamp } from "../model/columns.ts";
import type { Deployment, LogEntry } from "../model/deployment.ts";
import { effectiveEnv } from "../model/env.ts";
import type { CoolifyState } from "../model/world.ts";

export type Line = Pick<LogEntry, "output"> & Partial<Pick<LogEntry, "command" | "type" | "hidden">>;

const say = (output: string): Line => ({ output });
const complain = (output: string): Line => ({ output, type: "stderr" });
const debug = (output: string, command: string | null = null): Line => ({ output, command, hidden: true });
/** Docker reports all its progress on stderr, so the stream says nothing about success. */
const docker = (output: string): Line => ({ output, type: "stderr", hidden: true });

function repeat(count: number, line: (index: number) => Line): Line[] {
  return Array.from({ length: count }, (_, index) => line(index + 1));
}

export function appendLog({ logs }: Deployment, at: number, lines: Line[]): void {
  const batch = (logs.at(-1)?.batch ?? 0) + 1;
  for (const line of lines) {
    const entry: LogEntry = { type: "stdout", hidden: false, ...line, timestamp: timestamp(at), batch };
    // Coolify numbers every entry but the first.
    logs.push(logs.length === 0 ? entry : { command: null, ...entry, order: logs.length + 1 });
  }
}

export function startLines({ sim, server_name, deployment_uuid }: Deployment): Line[] {
  const { git_repository, git_branch } = sim.application;
  const helper = "ghcr.io/coollabsio/coolify-helper:1.0.12";
  return [
    say(`Starting deployment of ${git_repository}:${git_branch} to ${server_name}.`),
    debug(`Preparing container with helper image: ${helper}`),
    docker(`Error response from daemon: No such container: ${deployment_uuid}`),
    debug(deployment_uuid, `docker run -d --name ${deployment_uuid} --rm ${helper}`),
  ];
}

export function reuseLines({ sim, commit }: Deployment): Line[] {
  return [
    say(`Image found (${sim.application.uuid}:${commit}) with the same Git Commit SHA. Build step skipped.`),
  ];
}

export function buildLines(state: CoolifyState, { sim, commit, deployment_uuid }: Deployment): Line[] {
  const { application } = sim;
  const shownOnce = application.sim.envs.filter((env) => env.is_shown_once).map((env) => env.key);
  // Coolify redacts only the shown-once values; every other build-time value is in the log.
  const variables = Object.entries(effectiveEnv(state, application, "is_buildtime")).map(
    ([key, value]) => `${key}=${shownOnce.includes(key) ? "<REDACTED>" : (value ?? "")}`,
  );
  const buildArgs = variables.map((variable) => `--build-arg '${variable}'`).join(" ");
  return [
    say(`Importing ${application.git_repository}:${application.git_branch} (commit sha ${commit}).`),
    docker(`Cloning into '/artifacts/${deployment_uuid}'...`),
    debug(variables.join("\n"), `docker exec ${deployment_uuid} bash -c 'cat /artifacts/build-time.env'`),
    say("Building docker image started."),
    say("To check the current progress, click on Show Debug Logs."),
    debug(
      `docker build --network host ${buildArgs} --progress plain -t ${application.uuid}:${commit} /artifacts/${deployment_uuid}`,
      `docker exec ${deployment_uuid} bash -c 'cat /artifacts/build.sh'`,
    ),
    docker("#1 [internal] load build definition from Dockerfile\n#1 transferring dockerfile: 1.02kB done"),
    ...repeat(60, (step) =>
      docker(`#5 sha256:${commit} ${(step * 2.1).toFixed(2)}MB / 126.00MB ${step / 10}s`),
    ),
    docker("#9 [stage-0 6/9] RUN npm ci"),
    docker("#9 2.104 npm warn deprecated inflight@1.0.6: This module is not supported, and leaks memory."),
    ...repeat(90, (step) =>
      docker(`#9 ${(3 + step / 10).toFixed(3)} npm http cache hit ${step} of 90 ${step + 7}ms`),
    ),
    docker("#9 12.48 added 612 packages, and audited 613 packages in 12s\n#9 DONE 12.9s"),
    docker(`#11 [stage-0 8/9] RUN ${application.build_command ?? "npm run build"}`),
  ];
}

export function builtLines({ sim, commit }: Deployment): Line[] {
  return [
    docker("#11 8.412 Compiled with 0 errors\n#11 DONE 8.7s"),
    docker(`#13 naming to docker.io/library/${sim.application.uuid}:${commit} done`),
    say("Building docker image completed."),
  ];
}

export function rolloutLines(deployment: Deployment): Line[] {
  return [
    say("Rolling update started."),
    docker(`Container ${deployment.sim.application.uuid} Started`),
    say("New container started."),
    say("Removing old containers."),
    say("Rolling update completed."),
    ...shutdownLines(deployment),
  ];
}

/** The cause is hidden and far from the end, so neither the tail nor the visible entries explain it. */
export function failureLines(deployment: Deployment): Line[] {
  const { buildError } = deployment.sim.application.sim;
  const command = deployment.sim.application.build_command ?? "npm run build";
  const failed = `process "/bin/bash -ol pipefail -c ${command}" did not complete successfully: exit code: 2`;
  return [
    docker(`#11 6.210 ${buildError}`),
    docker(`#11 ERROR: ${failed}`),
    docker(`ERROR: failed to build: failed to solve: ${failed}`),
    complain("Oops something is not okay, are you okay? 😢"),
    complain("Deployment failed. Removing the new version of your application."),
    ...repeat(60, (step) => debug(`Deleted build cache object ${deployment.deployment_uuid}-${step}`)),
    ...shutdownLines(deployment),
  ];
}

export const UNREACHABLE_LINES = [complain("Server is not functional.")];
export const CANCELLED_LINES = [complain("Deployment cancelled by user via API.")];

function shutdownLines({ deployment_uuid }: Deployment): Line[] {
  return [
    debug(`Gracefully shutting down build container: ${deployment_uuid}`),
    debug(deployment_uuid, `docker stop -t 30 ${deployment_uuid}`),
    docker(`Error response from daemon: No such container: ${deployment_uuid}`),
  ];
}
