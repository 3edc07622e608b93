import { z } from "zod";
import { inspectContainer, listContainer } from "../http/container-views.ts";
import { applyFilters, matchesPattern, readFilters } from "../http/filters.ts";
import {
  type Call,
  isSet,
  NO_CONTENT,
  NOT_MODIFIED,
  ok,
  parseBody,
  type Routes,
  waitUntil,
} from "../http/handler.ts";
import { createRequest, type HostConfig, restartPolicy } from "../model/config.ts";
import { createContainer, getContainer, hasRestartPolicy, renameContainer } from "../model/containers.ts";
import { readHostFile, runDumpJob } from "../model/dump-jobs.ts";
import { emitFor } from "../model/events.ts";
import { watchHealth } from "../model/health.ts";
import { findImage } from "../model/images.ts";
import { kill, remove, restart, start, stop } from "../model/lifecycle.ts";
import { Refusal } from "../model/refusal.ts";
import { type Container, isRunning, type World } from "../model/world.ts";

const STATUSES = ["created", "running", "paused", "restarting", "removing", "exited", "dead"];

const updateRequest = z.looseObject({ RestartPolicy: restartPolicy.optional() });

function listContainers({ world, query }: Call): Container[] {
  const { status = [] } = readFilters(query);
  const unknown = status.find((value) => !STATUSES.includes(value));
  if (unknown) throw new Refusal(400, `Invalid filter 'status=${unknown}'`);
  const limit = Math.max(0, Number(query.get("limit")));
  const showsAll = isSet(query, "all") || status.length > 0 || limit > 0;
  const candidates = world.state.containers.filter((one) => showsAll || isRunning(one)).reverse();
  return applyFilters(candidates, query, ({ config }) => config.Labels, {
    id: ({ id }, value) => id.startsWith(value),
    name: ({ name }, value) => matchesPattern(name, value) || matchesPattern(`/${name}`, value),
    status: (container, value) => container.status === value,
    health: ({ health }, value) => (health?.Status ?? "none") === value,
    exited: (container, value) => container.status === "exited" && container.exitCode === Number(value),
    ancestor: ({ imageId }, value) => findImage(world, value)?.id === imageId,
    volume: ({ mounts }, value) => mounts.some(({ volume, target }) => value === volume || value === target),
    network: ({ endpoints }, value) =>
      [...endpoints].some(([name, { networkId }]) => name === value || networkId.startsWith(value)),
  }).slice(0, limit || undefined);
}

/** The model knows few of the host's files, so only a backup's is looked for. */
function requireBindSources(world: World, { Mounts }: HostConfig): void {
  const missing = Mounts?.find(
    ({ Target, Source = "" }) =>
      Target === "/backup" && !world.files.type(Source) && readHostFile(world, Source) === undefined,
  );
  if (!missing) return;
  throw new Refusal(
    400,
    `invalid mount config for type "bind": bind source path does not exist: ${missing.Source}`,
  );
}

export const containerRoutes: Routes = {
  "GET /containers/json": (call) => ok(listContainers(call).map((one) => listContainer(call.world, one))),

  "GET /containers/{name}/json": ({ world, name }) => ok(inspectContainer(getContainer(world, name))),

  "POST /containers/create"({ world, query, body }) {
    const request = parseBody(createRequest, body);
    requireBindSources(world, request.HostConfig);
    const { id } = createContainer(world, query.get("name") ?? undefined, request);
    return { status: 201, body: { Id: id, Warnings: [] } };
  },

  "POST /containers/{name}/start"({ world, name }) {
    const container = getContainer(world, name);
    if (container.status === "paused")
      throw new Refusal(409, "cannot start a paused container, try unpause instead");
    if (isRunning(container)) return NOT_MODIFIED;
    container.behaviour = runDumpJob(world, container) ?? container.behaviour;
    start(world, container);
    return NO_CONTENT;
  },

  "POST /containers/{name}/stop"({ world, name }) {
    const container = getContainer(world, name);
    if (!isRunning(container)) return NOT_MODIFIED;
    stop(world, container);
    return NO_CONTENT;
  },

  "POST /containers/{name}/restart"({ world, name }) {
    const container = getContainer(world, name);
    try {
      restart(world, container);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      throw new Refusal(500, `Cannot restart container ${name}: ${error.message}`);
    }
    return NO_CONTENT;
  },

  "POST /containers/{name}/kill"({ world, name, query }) {
    const container = getContainer(world, name);
    if (!isRunning(container))
      throw new Refusal(409, `Cannot kill container: ${name}: Container ${container.id} is not running`);
    kill(world, container, query.get("signal") || "KILL");
    return NO_CONTENT;
  },

  "POST /containers/{name}/pause"({ world, name }) {
    const container = getContainer(world, name);
    const { id, status } = container;
    if (!isRunning(container)) throw new Refusal(409, `Container ${id} is not running`);
    if (status === "paused") throw new Refusal(409, `Container ${id} is already paused`);
    if (status === "restarting")
      throw new Refusal(409, `Container ${id} is restarting, wait until the container is running`);
    container.status = "paused";
    if (container.health) container.health = { ...container.health, Status: "unhealthy" };
    emitFor(world, container, "pause");
    return NO_CONTENT;
  },

  "POST /containers/{name}/unpause"({ world, name }) {
    const container = getContainer(world, name);
    if (container.status !== "paused") throw new Refusal(500, `Container ${container.id} is not paused`);
    container.status = "running";
    watchHealth(world, container, "unhealthy");
    emitFor(world, container, "unpause");
    return NO_CONTENT;
  },

  /** A simulated container writes no files. */
  "GET /containers/{name}/changes"({ world, name }) {
    getContainer(world, name);
    return ok([]);
  },

  "POST /containers/{name}/rename"({ world, name, query }) {
    renameContainer(world, getContainer(world, name), query.get("name") ?? "");
    return NO_CONTENT;
  },

  "POST /containers/{name}/update"({ world, name, body }) {
    const container = getContainer(world, name);
    const { RestartPolicy, ...resources } = parseBody(updateRequest, body);
    if (RestartPolicy && hasRestartPolicy(RestartPolicy) && container.hostConfig.AutoRemove)
      throw new Refusal(
        409,
        `Cannot update container ${container.id}: Restart policy cannot be updated because AutoRemove is enabled for the container`,
      );
    // A zero or an empty name means no change.
    if (RestartPolicy?.Name) container.hostConfig.RestartPolicy = RestartPolicy;
    for (const [key, value] of Object.entries(resources)) if (value) container.hostConfig[key] = value;
    emitFor(world, container, "update");
    return ok({ Warnings: null });
  },

  async "POST /containers/{name}/wait"({ world, name, query }) {
    const container = getContainer(world, name);
    const { finishedAt } = container;
    await waitUntil(world, () => {
      if (query.get("condition") === "removed") return !world.state.containers.includes(container);
      return query.get("condition") === "next-exit"
        ? container.finishedAt !== finishedAt
        : !isRunning(container);
    });
    return ok({ Error: null, StatusCode: container.exitCode });
  },

  "DELETE /containers/{name}"({ world, name, query }) {
    const container = getContainer(world, name);
    const { id, status } = container;
    const remedy = status === "paused" ? "Unpause and then stop" : "Stop";
    if (isRunning(container) && !isSet(query, "force"))
      throw new Refusal(
        409,
        `You cannot remove a ${status} container ${id}. ${remedy} the container before attempting removal or force remove`,
      );
    remove(world, container, isSet(query, "v"));
    return NO_CONTENT;
  },
};
