import { type Job, resultOf, runJob } from "../../kit/job.ts";
import { isModelHost } from "../host/model-host.ts";
import { type Application, buildConfiguration, isFromGit } from "../model/application.ts";
import { composeFileOf } from "../model/compose-application.ts";
import { containersOn } from "../model/containers.ts";
import type { Database } from "../model/database.ts";
import { isApplication, isDatabase, isRunning, type Resource } from "../model/resource.ts";
import type { Placed } from "../model/server.ts";
import type { World } from "../model/world.ts";
import { containerNameOf, fixedHealth, startContainer } from "./application-compose.ts";
import { imageOf, repositoryDockerfile, SITE, tagOf } from "./application-image.ts";
import { seedComposeApplication } from "./compose-application.ts";
import { seedDatabase } from "./database.ts";
import type { Release } from "./run.ts";
import { seedService } from "./service.ts";

/**
 * Gives a seeded resource the containers that its stored status implies. Doing so only when they are first
 * needed keeps a simulator with thousands of resources quick, and lets a test set `status` after the start.
 */
export function startSeeded(world: World, resource: Resource): void {
  if (!resource.sim.seeded) return;
  resource.sim.seeded = false;
  if (isApplication(resource)) {
    resource.sim.builtWith = buildConfiguration(resource);
    for (const target of [resource.sim, ...resource.sim.additional]) {
      runJob(world.jobs, seedApplication(world, resource, target));
    }
  } else
    runJob(world.jobs, isDatabase(resource) ? seedDatabase(world, resource) : seedService(world, resource));
  if (isApplication(resource) || isDatabase(resource)) printGivenLog(world, resource);
}

/** Coolify's log route serves a seeded resource's given lines, so its Docker engine has to show the same. */
function printGivenLog(world: World, resource: Application | Database): void {
  const { server, logs } = resource.sim;
  const host = world.hostOf(server);
  if (!isModelHost(host) || logs.length === 0) return;
  for (const { name, state, startedAt } of containersOn(world, resource)) {
    const container = host.engine.get(name);
    if (container && state === "running") container.log = logs.map((text) => ({ at: startedAt, text }));
  }
}

function* seedApplication(world: World, application: Application, target: Placed & { status?: string }): Job {
  const { sim } = application;
  const { server, destination, status = application.status } = target;
  const host = world.hostOf(server);
  const release: Release = {
    world,
    application,
    server,
    destination,
    host,
    containerName: containerNameOf(application, 0, world.jobs.now - 1),
    commit: isFromGit(application) ? (sim.currentImage ?? sim.headCommit) : "HEAD",
    pullRequest: 0,
  };
  if (isFromGit(application)) {
    for (const { tag } of sim.images.toReversed()) {
      yield* resultOf(host.build(imageOf(application, tag), repositoryDockerfile(tag), {}));
    }
  }
  if (status.startsWith("exited")) return;

  let image = imageOf(application, tagOf(release));
  if (!isRunning(status)) image = `${SITE}:crash`;
  else if (application.dockerfile) yield* resultOf(host.build(image, application.dockerfile, {}));
  else if (isFromGit(application) && !sim.images.some(({ tag }) => tag === release.commit))
    image = `${SITE}:latest`;
  const health = status.split(":")[1];
  const check = health === "unknown" ? { healthcheck: undefined } : fixedHealth(health !== "unhealthy");
  if (application.build_pack === "dockercompose" && composeFileOf(world.state, application)) {
    yield* seedComposeApplication(release, check);
  } else yield* startContainer(release, image, check);
}
