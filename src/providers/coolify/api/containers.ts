import type { Context } from "../../../provider-api/context.ts";
import {
  type ContainerQuery,
  type HostedContainer,
  readContainers,
  serviceOf,
  waitBriefly,
} from "../../../provider-kit/containers/read.ts";
import { summarizeState, toContainersBefore } from "../../../provider-kit/containers/witness.ts";
import { containerLabelsOf } from "./addresses.ts";
import { tryParseCompose } from "./compose-yaml.ts";
import { containersOf, isOnSwarm, serverOf, WORKLOAD_KINDS, type Workload } from "./workloads.ts";

export function countAdditionalServers(app: Workload): number {
  return isOnSwarm(app) ? 0 : (app.additional_networks_count ?? 0);
}

/** A workload's compose services, by whether Coolify counts them in its status. Empty if they are not known. */
function readServices(row: Workload): { counted: string[]; excluded: string[] } {
  const declared = tryParseCompose(row.docker_compose_raw)?.services;
  const records = containersOf(row);
  const isCompose = records.length > 0 || row.build_pack === "dockercompose";
  const names = declared && isCompose ? Object.keys(declared) : records.map(({ name }) => name);
  const excluded = names.filter((name) => {
    const { exclude_from_hc, restart, profiles } = declared?.[name] ?? {};
    const record = records.find((each) => each.name === name);
    return record?.exclude_from_status || exclude_from_hc || restart === "no" || profiles;
  });
  return { counted: names.filter((name) => !excluded.includes(name)), excluded };
}

/** Selects the containers that decide whether a workload is up. */
export function containerQueryOf(row: Workload): ContainerQuery {
  const isFileHidden = row.build_pack === "dockercompose" && !row.docker_compose_raw;
  return {
    labels: containerLabelsOf(row.uuid),
    ignores: (container) =>
      readServices(row).excluded.includes(serviceOf(container)) ||
      // Coolify gives a restart policy even to a job that is excluded, so such a job runs again and again.
      (isFileHidden && container.state === "restarting" && container.exitCode === 0),
  };
}

/** Whether these are the containers of all of a workload's servers and compose services. */
export function coversWorkload(row: Workload, containers: HostedContainer[]): boolean {
  const hosts = new Set(containers.map(({ host }) => host.name));
  const services = containers.map(serviceOf);
  return (
    hosts.size > countAdditionalServers(row) &&
    readServices(row).counted.every((name) => services.includes(name))
  );
}

/** Reads a workload's containers before a write. `state` is undefined if they do not show the whole workload's. */
export async function readContainersBefore(context: Context, row: Workload) {
  const reading = await readContainers(context, containerQueryOf(row));
  const { containers } = reading;
  return {
    containers: toContainersBefore(reading),
    state: containers.length > 0 ? stateFromContainers(row, containers) : undefined,
    isHealthy: containers.every(({ health = "healthy" }) => health === "healthy"),
  };
}

function stateFromContainers(row: Workload, containers: HostedContainer[]): string | undefined {
  const state = summarizeState(containers);
  if (coversWorkload(row, containers)) return state;
  if (countAdditionalServers(row) > 0) return state === "running" ? undefined : "degraded";
  return state === "running" ? "degraded" : state;
}

/** Whether one of these Docker connections is the workload's server, which shows in the other workloads that it runs. */
export async function includesServerOf(context: Context, hosts: string[], row: Workload): Promise<boolean> {
  // The containers of a Swarm, or of a custom start command, lack the labels that would find them.
  const mayHaveOwnCommand =
    row.build_pack === "dockercompose" && row.docker_compose_custom_start_command !== null;
  if (isOnSwarm(row) || mayHaveOwnCommand || countAdditionalServers(row) > 0) return false;
  const asked = (await context.containerHosts()).filter(({ name }) => hosts.includes(name));
  const lists = await Promise.all(
    asked.map((host) => waitBriefly(context, host, () => host.list({ "coolify.managed": "true" }))),
  );
  const projects = lists.flat().map(({ labels }) => labels["com.docker.compose.project"]);
  // Containers of its own are here after all if every one of them is excluded from its status.
  if (projects.length === 0 || projects.includes(row.uuid)) return false;
  // An application can also run on further servers, so only databases and services identify one.
  const kinds = WORKLOAD_KINDS.filter((kind) => kind !== "application");
  const others = (await Promise.all(kinds.map((kind) => context.list(kind)))).flat();
  const server = serverOf(row)?.uuid;
  return others.some(({ id, links }) => projects.includes(id) && links.some((link) => link.id === server));
}
