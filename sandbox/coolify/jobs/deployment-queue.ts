import {
  type Application,
  buildConfiguration,
  type DeploymentOutcome,
  imageTimestamp,
} from "../model/application.ts";
import { sqlTimestamp, timestamp } from "../model/columns.ts";
import {
  addDeployment,
  type Deployment,
  type DeploymentInit,
  type DeploymentStatus,
  isLive,
} from "../model/deployment.ts";
import { effectiveEnv } from "../model/env.ts";
import { isFunctional } from "../model/server.ts";
import { isBefore } from "../model/version.ts";
import type { CoolifyState, World } from "../model/world.ts";
import * as log from "./build-log.ts";
import { reportStatus } from "./lifecycle.ts";

export const ALREADY_QUEUED = "Deployment already queued for this commit.";
export const QUEUE_FULL = "Deployment queue is full. Please wait for existing deployments to complete.";

export interface Enqueued {
  result: "queued" | "skipped" | "queue_full";
  /** Drawn before the queue is asked, so it names nothing unless the result is `queued`. */
  uuid: string;
}

export function enqueue(
  world: World,
  application: Application,
  { instant = false, ...init }: DeploymentInit & { instant?: boolean } = {},
): Enqueued {
  const uuid = world.random.id();
  const { server } = application.sim;
  const live = world.state.deployments.filter((other) => isLive(other) && other.server_id === server.id);
  if (live.filter((other) => other.status === "queued").length >= server.settings.deployment_queue_limit) {
    return { result: "queue_full", uuid };
  }

  const { commit = application.git_commit_sha, pull_request_id = 0, docker_registry_image_tag = null } = init;
  const duplicate = live.some(
    (other) =>
      other.sim.application === application &&
      other.commit === commit &&
      other.pull_request_id === pull_request_id &&
      other.docker_registry_image_tag === docker_registry_image_tag,
  );
  if (duplicate && !init.force_rebuild && !init.rollback && !instant) return { result: "skipped", uuid };

  startWhenAllowed(world, addDeployment(world, application, { ...init, commit, deployment_uuid: uuid }));
  return { result: "queued", uuid };
}

export function cancel(world: World, deployment: Deployment): void {
  close(world, deployment, "cancelled-by-user", log.CANCELLED_LINES);
  // Older releases leave the queue standing until some other deployment ends.
  if (!isBefore(world.state.version, "4.3.7")) startQueued(world, deployment.server_id);
}

function startQueued(world: World, serverId: number): void {
  for (const deployment of world.state.deployments) {
    if (deployment.status === "queued" && deployment.server_id === serverId)
      startWhenAllowed(world, deployment);
  }
}

function startWhenAllowed(world: World, deployment: Deployment): void {
  world.jobs.when(
    () => world.state.holdDeployments !== "queued",
    () => {
      if (deployment.status === "queued" && hasSlot(world.state, deployment)) run(world, deployment);
    },
  );
}

function hasSlot(state: CoolifyState, { sim, server_id, pull_request_id }: Deployment): boolean {
  const running = state.deployments.filter(
    (other) => other.status === "in_progress" && other.server_id === server_id,
  );
  return (
    running.length < sim.application.sim.server.settings.concurrent_builds &&
    !running.some(
      (other) => other.sim.application === sim.application && other.pull_request_id === pull_request_id,
    )
  );
}

/** Three steps: resolve the commit and build, see how the build went, replace the container. */
function run(world: World, deployment: Deployment): void {
  const { state, jobs } = world;
  const { application } = deployment.sim;
  const append = (lines: log.Line[]) => log.appendLog(deployment, jobs.now, lines);
  const end = (status: DeploymentStatus, lines: log.Line[]) => {
    close(world, deployment, status, lines);
    startQueued(world, deployment.server_id);
  };
  const step = (stage: "in_progress" | "building", work: () => void) =>
    jobs.after(state.stepMs, () =>
      jobs.when(
        () => state.holdDeployments !== stage,
        () => {
          if (deployment.status !== "in_progress") return;
          if (isFunctional(application.sim.server)) work();
          else end("failed", log.UNREACHABLE_LINES);
        },
      ),
    );

  deployment.status = "in_progress";
  append(log.startLines(deployment));
  step("in_progress", () => {
    if (deployment.commit === "HEAD") deployment.commit = application.sim.headCommit;
    deployment.commit_message = application.sim.commitMessage;
    const builds = needsBuild(state, deployment);
    const outcome = takeOutcome(application, builds);
    append(builds ? log.buildLines(state, deployment) : log.reuseLines(deployment));
    step("building", () => {
      if (outcome === "build_fails") return end("failed", log.failureLines(deployment));
      if (builds) append(log.builtLines(deployment));
      step("building", () => {
        if (deployment.pull_request_id === 0) replaceContainer(world, deployment, outcome);
        end("finished", log.rolloutLines(deployment));
      });
    });
  });
}

function needsBuild(state: CoolifyState, { sim: { application }, ...deployment }: Deployment): boolean {
  const hasImage = application.sim.images.some((image) => image.tag === deployment.commit);
  if (deployment.rollback) return !hasImage;
  if (!deployment.restart_only || ["dockerfile", "dockerimage"].includes(application.build_pack)) return true;
  return !hasImage || application.sim.builtWith !== buildConfiguration(state, application);
}

function takeOutcome({ sim }: Application, builds: boolean): DeploymentOutcome {
  const standing = sim.deploymentOutcome === "build_fails" && !builds ? "succeeds" : sim.deploymentOutcome;
  return sim.nextDeployments.shift() ?? standing;
}

function replaceContainer(
  world: World,
  { commit, sim: { application } }: Deployment,
  outcome: DeploymentOutcome,
) {
  const { sim } = application;
  if (!sim.images.some((image) => image.tag === commit)) {
    sim.images.unshift({ tag: commit, created_at: imageTimestamp(world.jobs.now) });
  }
  sim.currentImage = commit;
  sim.builtWith = buildConfiguration(world.state, application);
  sim.runningEnv = effectiveEnv(world.state, application, "is_runtime");

  let status = application.health_check_enabled ? "running:healthy" : "running:unknown";
  if (outcome === "exits") status = "exited:unhealthy";
  if (outcome === "unhealthy") status = "running:unhealthy";
  reportStatus(world, [application], status);
}

function close({ jobs }: World, deployment: Deployment, status: DeploymentStatus, lines: log.Line[]): void {
  log.appendLog(deployment, jobs.now, lines);
  deployment.status = status;
  deployment.updated_at = timestamp(jobs.now);
  deployment.finished_at = sqlTimestamp(jobs.now);
}
