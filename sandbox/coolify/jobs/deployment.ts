import { type Job, resultOf, sleep, until } from "../../kit/job.ts";
import { buildConfiguration, type DeploymentOutcome, isFromGit } from "../model/application.ts";
import { save, sqlTimestamp } from "../model/columns.ts";
import { containersOn } from "../model/containers.ts";
import type { Deployment } from "../model/deployment.ts";
import { writePreservedFiles } from "../model/mounts.ts";
import { isFunctional } from "../model/server.ts";
import { NO_RESTARTS } from "../model/status.ts";
import { VaultError } from "../model/vault.ts";
import { isBefore } from "../model/version.ts";
import type { World } from "../model/world.ts";
import { containerNameOf, fixedHealth, startContainer } from "./application-compose.ts";
import { variablesOf } from "./application-env.ts";
import { beginBuild, imageOf, repositoryOf, tagOf } from "./application-image.ts";
import {
  cloneLines,
  failureLines,
  REMOVING_NEW_VERSION,
  say,
  shutdownLines,
  startLines,
} from "./build-log.ts";
import { buildComposeApplication, replaceContainers } from "./compose-application.ts";
import { runPostDeploymentCommand, runPreDeploymentCommand } from "./deployment-commands.ts";
import { hasFixedName, rollingUpdate } from "./rolling-update.ts";
import { DeploymentError, log, type Release, type Run } from "./run.ts";
import { checkServer } from "./status.ts";

class Cancelled extends Error {}

/** `onEnd` is called when the status becomes final, which is before the job ends. */
export function* runDeployment(world: World, deployment: Deployment, onEnd: () => void): Job {
  const { application, server } = deployment.sim;
  const { commit, pull_request_id: pullRequest } = deployment;
  const containerName = containerNameOf(application, pullRequest, world.jobs.now, deployment.id);
  const run: Run = {
    ...deployment.sim,
    world,
    deployment,
    host: world.hostOf(server),
    containerName,
    commit,
    pullRequest,
  };
  const end = (status: "finished" | "failed") => {
    if (deployment.status !== "in_progress") return;
    save(world, deployment, { status });
    if (status === "finished") {
      Object.assign(application, NO_RESTARTS);
      if (pullRequest === 0) application.sim.builtWith = buildConfiguration(application);
    }
    onEnd();
  };

  try {
    const { isHealthy, isRestart } = yield* deploy(run);
    end(isHealthy ? "finished" : "failed");
    // A restart that reused its image skips these two. A deployment that kept the old container does not.
    if (!isRestart) {
      world.jobs.after(world.state.stepMs, () => checkServer(world, server, "ssh"));
      yield* runPostDeploymentCommand(run);
    }
  } catch (error) {
    if (error instanceof Cancelled) return;
    if (!(error instanceof DeploymentError || error instanceof VaultError)) throw error;
    end("failed");
    log(run, ...failureLines(error.message));
    if (application.build_pack !== "dockercompose" && !hasFixedName(application) && pullRequest === 0) {
      log(run, REMOVING_NEW_VERSION);
      if (isFunctional(server)) yield* resultOf(run.host.remove(containerName));
    }
  }
  writePreservedFiles(world, application);
  save(world, deployment, { finished_at: sqlTimestamp(world.jobs.now) });
  log(run, ...shutdownLines(deployment));
}

function* step({ world: { state }, deployment, server }: Run, stage: "in_progress" | "building"): Job {
  yield* sleep(state.stepMs);
  yield* until(() => state.holdDeployments !== stage);
  if (deployment.status !== "in_progress") throw new Cancelled();
  if (!isFunctional(server)) throw new DeploymentError("Server is not functional.");
}

function subjectOf(run: Run): string {
  const { application, deployment } = run;
  if (isFromGit(application)) return `${application.git_repository}:${application.git_branch}`;
  return application.dockerfile
    ? application.name
    : imageOf(application, tagOf(run, deployment.docker_registry_image_tag));
}

/** Three steps: resolve the commit, build, replace the container. */
function* deploy(run: Run): Job<{ isHealthy: boolean; isRestart: boolean }> {
  const { application, deployment } = run;
  const { sim, build_pack } = application;
  const restarts = deployment.restart_only && build_pack !== "dockerimage" && build_pack !== "dockerfile";
  log(run, ...startLines(deployment, subjectOf(run), restarts));
  yield* step(run, "in_progress");
  yield* runPreDeploymentCommand(run);

  // Even a restart looks up the branch, and so deploys its newest commit.
  const ignoresPin = isBefore(run.world.state.version, "4.2.0") && !deployment.rollback;
  if (isFromGit(application) && (run.commit === "HEAD" || ignoresPin)) run.commit = sim.headCommit;
  deployment.commit = run.commit;
  const tag = tagOf(run, deployment.docker_registry_image_tag);
  const image = imageOf(application, tag);
  const outcome = takeOutcome(run, tag);
  if (build_pack === "dockercompose" && run.pullRequest === 0) {
    yield* deployCompose(run, outcome);
    return { isHealthy: true, isRestart: false };
  }
  const builds = build_pack !== "dockerimage" && (outcome === "build_fails" || !reuseImage(run, tag));
  if (isFromGit(application) && (builds || build_pack === "dockerfile")) {
    log(run, ...cloneLines(deployment));
    deployment.commit_message = sim.commitMessage;
  }
  const build = builds ? beginBuild(run, image, outcome === "build_fails") : undefined;

  yield* step(run, "building");
  if (build) yield* build;
  else if (outcome === "build_fails") throw new DeploymentError(sim.buildError);

  yield* step(run, "building");
  const isHealthy = yield* rollingUpdate(run, image);
  if (isHealthy) {
    noteRunning(run, tag);
    if (outcome === "exits") yield* resultOf(run.host.stop(run.containerName));
    if (outcome === "unhealthy") yield* startContainer(run, image, fixedHealth(false));
  }
  return { isHealthy, isRestart: restarts && !builds };
}

/** A restart finds no image of the application's own name, so it is a full deployment too. */
function* deployCompose(run: Run, outcome: DeploymentOutcome): Job {
  const { world, application, deployment } = run;
  log(run, ...cloneLines(deployment));
  deployment.commit_message = application.sim.commitMessage;
  yield* step(run, "building");
  if (outcome === "build_fails") throw new DeploymentError(application.sim.buildError);
  const compose = yield* buildComposeApplication(run);

  yield* step(run, "building");
  yield* replaceContainers(run, compose, outcome === "unhealthy" ? fixedHealth(false) : {});
  const containers = containersOn(world, application, run.server);
  noteRunning({ ...run, containerName: containers[0]?.name ?? "" }, run.commit);
  for (const { name } of outcome === "exits" ? containers : []) yield* resultOf(run.host.stop(name));
}

function hasImage({ application, host }: Run, tag: string): boolean {
  return host.images(repositoryOf(application)).some((image) => image.tag === tag);
}

function takeOutcome(run: Run, tag: string): DeploymentOutcome {
  const { application, deployment } = run;
  const { nextDeployments, deploymentOutcome } = application.sim;
  const isSpared =
    deploymentOutcome === "build_fails" &&
    (deployment.rollback || deployment.restart_only) &&
    hasImage(run, tag);
  return nextDeployments.shift() ?? (isSpared ? "succeeds" : deploymentOutcome);
}

/** Says whether the commit's image is used as it is, and logs why. A rollback gets no special treatment. */
function reuseImage(run: Run, tag: string): boolean {
  const { application, deployment, server } = run;
  const isForced =
    (deployment.force_rebuild || application.settings.disable_build_cache) && !deployment.restart_only;
  if (!isFromGit(application) || isForced || run.pullRequest !== 0) return false;
  const image = imageOf(application, tag);
  if (!hasImage(run, tag)) {
    log(run, say(`Image not found (${image}). Building new image.`));
    return false;
  }
  const isSame =
    server !== application.sim.server || application.sim.builtWith === buildConfiguration(application);
  const skipped = `No build configuration changed & image found (${image}) with the same Git Commit SHA. Build step skipped.`;
  log(run, say(isSame ? skipped : "Build configuration changed. Rebuilding image."));
  return isSame;
}

/** Keeps what the host says of the new container where a test can read it without asking. */
function noteRunning(release: Release, tag: string): void {
  const { world, application, server, containerName } = release;
  if (release.pullRequest !== 0 || server !== application.sim.server) return;
  const env = containersOn(world, application).find(({ name }) => name === containerName)?.env ?? {};
  const keys = variablesOf(release, "is_runtime").map(({ key }) => key);
  application.sim.currentImage = tag;
  application.sim.runningEnv = Object.fromEntries(keys.map((key) => [key, env[key] ?? null]));
}
