import { timestamp } from "../model/columns.ts";
import type { Deployment, LogEntry } from "../model/deployment.ts";
import { realValue } from "../model/env.ts";
import type { CoolifyState } from "../model/world.ts";

export type Line = Pick<LogEntry, "output"> & Partial<Pick<LogEntry, "command" | "type" | "hidden">>;

export const say = (output: string): Line => ({ output });
export const complain = (output: string): Line => ({ output, type: "stderr" });
export const debug = (output: string, command: string | null = null): Line => ({
  output,
  command,
  hidden: true,
});
/** Docker reports all its progress on stderr, so the stream says nothing about success. */
export const docker = (output: string): Line => ({ output, type: "stderr", hidden: true });

export const RULE = say("-".repeat(40));
const DOUBLE_RULE = complain("=".repeat(40));
const HELPER_IMAGE = "ghcr.io/coollabsio/coolify-helper:1.0.12";

/** Coolify redacts the values of shown-once variables, and no others. */
export function appendLog(state: CoolifyState, { logs, sim }: Deployment, at: number, lines: Line[]): void {
  const locked = sim.application.sim.envs
    .filter((env) => env.is_shown_once && env.value)
    .map((env) => realValue(state, sim.application, env));
  const batch = (logs.at(-1)?.batch ?? 0) + 1;
  const loggedAt = timestamp(at);
  for (const line of lines) {
    const output = locked.reduce((text, value) => text.replaceAll(value, "<REDACTED>"), line.output);
    const entry: LogEntry = {
      type: "stdout",
      hidden: false,
      ...line,
      output,
      timestamp: loggedAt,
      batch,
    };
    // Coolify numbers every entry but the first.
    logs.push(logs.length === 0 ? entry : { command: null, ...entry, order: logs.length + 1 });
  }
}

export function startLines(
  { server_name, deployment_uuid }: Deployment,
  subject: string,
  isRestart = false,
): Line[] {
  return [
    say(
      isRestart
        ? `Restarting ${subject} on ${server_name}.`
        : `Starting deployment of ${subject} to ${server_name}.`,
    ),
    say(`Preparing container with helper image: ${HELPER_IMAGE}`),
    docker(`Error response from daemon: No such container: ${deployment_uuid}`),
    debug(deployment_uuid, `docker run -d --name ${deployment_uuid} --rm ${HELPER_IMAGE}`),
  ];
}

export function cloneLines({ sim: { application }, commit, deployment_uuid }: Deployment): Line[] {
  const directory = `/artifacts/${deployment_uuid}`;
  return [
    say(
      `Importing ${application.git_repository}:${application.git_branch} (commit sha ${commit}) to ${directory}.`,
    ),
    docker(`Cloning into '${directory}'...`),
  ];
}

/** The simulated Nixpacks build prints its environment, as careless build scripts do. */
export function buildCommandLines(
  deployment: Deployment,
  image: string,
  variables: Record<string, string>,
): Line[] {
  const { deployment_uuid, sim } = deployment;
  const flags = Object.keys(variables).map((key) => `--build-arg '${key}'`);
  const printed = Object.entries(variables).map((entry) => entry.join("="));
  return [
    say("Building docker image started."),
    say("To check the current progress, click on Show Debug Logs."),
    debug(
      `docker build --network host ${flags.join(" ")} --progress plain -t ${image} /artifacts/${deployment_uuid}`,
      `docker exec ${deployment_uuid} bash -c 'cat /artifacts/build.sh'`,
    ),
    ...(sim.application.build_pack === "nixpacks" ? [debug(printed.join("\n"))] : []),
  ];
}

function repeat(count: number, line: (index: number) => string): string[] {
  return Array.from({ length: count }, (_, index) => line(index + 1));
}

/** What BuildKit prints for a Node.js project. */
export function buildOutput({ sim: { application }, commit }: Deployment, succeeds: boolean): string[] {
  const command = application.build_command ?? "npm run build";
  const failed = `process "/bin/bash -ol pipefail -c ${command}" did not complete successfully: exit code: 2`;
  return [
    "#1 [internal] load build definition from Dockerfile\n#1 transferring dockerfile: 1.02kB done",
    ...repeat(60, (step) => `#5 sha256:${commit} ${(step * 2.1).toFixed(2)}MB / 126.00MB ${step / 10}s`),
    "#9 [stage-0 6/9] RUN npm ci",
    "#9 2.104 npm warn deprecated inflight@1.0.6: This module is not supported, and leaks memory.",
    ...repeat(
      90,
      (step) => `#9 ${(3 + step / 10).toFixed(3)} npm http cache hit ${step} of 90 ${step + 7}ms`,
    ),
    "#9 12.48 added 612 packages, and audited 613 packages in 12s\n#9 DONE 12.9s",
    `#11 [stage-0 8/9] RUN ${command}`,
    ...(succeeds
      ? [
          "#11 8.412 Compiled with 0 errors\n#11 DONE 8.7s",
          `#13 naming to docker.io/library/${application.uuid}:${commit} done`,
        ]
      : [
          `#11 6.210 ${application.sim.buildError}`,
          `#11 ERROR: ${failed}`,
          `ERROR: failed to build: failed to solve: ${failed}`,
        ]),
  ];
}

const REMOTE_COMMAND = "/var/www/html/app/Traits/ExecuteRemoteCommand.php";
const JOB = "App\\Jobs\\ApplicationDeploymentJob";
const STACK_TRACE = [
  `#0 ${REMOTE_COMMAND}(105): ${JOB}->executeCommandWithProcess()`,
  `#1 /var/www/html/vendor/laravel/framework/src/Illuminate/Collections/Traits/EnumeratesValues.php(275): ${JOB}->{closure}()`,
  `#2 ${REMOTE_COMMAND}(72): Illuminate\\Support\\Collection->each()`,
  `#3 /var/www/html/app/Jobs/ApplicationDeploymentJob.php(3930): ${JOB}->execute_remote_command()`,
  `#4 /var/www/html/app/Jobs/ApplicationDeploymentJob.php(963): ${JOB}->build_image()`,
];

/** The cause comes before Coolify's own stack trace, so the log's tail does not explain a failure. */
export function failureLines(message: string): Line[] {
  return [
    DOUBLE_RULE,
    complain(`Deployment failed: ${message}`),
    ...[
      "Error type: App\\Exceptions\\DeploymentException",
      "Error code: 0",
      `Location: ${REMOTE_COMMAND}:242`,
    ].map(docker),
    docker("Stack trace (first 5 lines):"),
    ...STACK_TRACE.map((frame) => docker(`  ${frame}`)),
    DOUBLE_RULE,
  ];
}

export const REMOVING_NEW_VERSION = complain(
  "Deployment failed. Removing the new version of your application.",
);

export function shutdownLines({ deployment_uuid }: Deployment): Line[] {
  return [
    say(`Gracefully shutting down build container: ${deployment_uuid}`),
    debug(deployment_uuid, `docker stop --time=30 ${deployment_uuid}`),
  ];
}
