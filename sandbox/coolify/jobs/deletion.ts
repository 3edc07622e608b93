import { type Job, resultOf, runJob } from "../../kit/job.ts";
import { configurationDirectory } from "../model/containers.ts";
import { isApplication, isDatabase, type Resource } from "../model/resource.ts";
import { isFunctional } from "../model/server.ts";
import { isVolume } from "../model/storage.ts";
import type { Deletion, World } from "../model/world.ts";
import { stopApplication } from "./application-stop.ts";
import { stopDatabase } from "./database.ts";
import { stopService } from "./service.ts";

export type DeletionFlags = Omit<Deletion, "uuid" | "name" | "progress">;

export function remove(world: World, resource: Resource, flags: DeletionFlags): void {
  const deletion: Deletion = { uuid: resource.uuid, name: resource.name, ...flags, progress: "queued" };
  world.state.deletions.push(deletion);
  world.jobs.after(world.state.stepMs, () => runJob(world.jobs, carryOut(world, resource, deletion)));
}

function* carryOut(world: World, resource: Resource, deletion: Deletion): Job {
  const { state } = world;
  const isReachable = isFunctional(resource.sim.server);
  if (isReachable) yield* removeFromHost(world, resource, deletion);
  deletion.progress = isReachable ? "done" : "record_only";
  state.applications = state.applications.filter((row) => row !== resource);
  state.databases = state.databases.filter((row) => row !== resource);
  state.services = state.services.filter((row) => row !== resource);
  state.deployments = state.deployments.filter((row) => row.sim.application !== resource);
}

/** Files and volumes go only from the resource's own server, not from further ones. A database's dumps always stay. */
function* removeFromHost(world: World, resource: Resource, flags: DeletionFlags): Job {
  const host = world.hostOf(resource.sim.server);
  if (isApplication(resource)) {
    yield* stopApplication(world, resource, { dockerCleanup: flags.docker_cleanup, previews: true });
  } else if (isDatabase(resource)) yield* stopDatabase(world, resource, flags.docker_cleanup);
  else {
    yield* stopService(world, resource, flags.docker_cleanup);
    if (flags.delete_connected_networks) yield* resultOf(host.removeNetwork(resource.uuid));
  }
  if (flags.delete_configurations) host.removePath(configurationDirectory(resource));
  // A compose application's volumes go by `docker compose down -v` in the directory that was just removed.
  const isCompose = isApplication(resource) && resource.build_pack === "dockercompose";
  if (flags.delete_volumes && !(isCompose && flags.delete_configurations)) {
    for (const { name } of resource.sim.storages.filter(isVolume)) yield* resultOf(host.removeVolume(name));
  }
}
