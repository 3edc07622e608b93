import type { JsonObject } from "../../../core/result.ts";
import type { Container } from "../../../provider-api/container-host.ts";
import type { Resource, ResourceKind } from "../../../provider-api/resource.ts";
import type { ContainerDetail } from "../api/container-records.ts";
import { inspectContainer, listContainers } from "../api/containers.ts";
import { readLog } from "../api/logs.ts";
import { containerControl } from "../writes/control/calls.ts";

/** The common form of a container, from the facts that a list gives. */
export function describeContainer(container: Container): Resource {
  const { name, state, health, image } = container;
  return {
    kind: "container",
    id: name,
    name,
    status: health ? `${state}:${health}` : state,
    domains: [],
    addresses: [],
    links: [],
    details: { image },
  };
}

/** The engine's record, with `Env` as a map, so that the names stay readable when the values are masked. */
export function fullRecord({ record, variables }: ContainerDetail): JsonObject {
  return { ...record, Config: { ...record.Config, Env: variables } };
}

export const containers: ResourceKind = {
  kind: "container",
  operations: {
    list: "docker.list_containers",
    read: "docker.get_container",
    logs: "docker.get_container_logs",
  },
  list: async (context) => (await listContainers(context)).map(describeContainer),
  async read(context, id) {
    const container = await inspectContainer(context, id);
    return { resource: describeContainer(container), full: fullRecord(container) };
  },
  logs: async (context, id, { lines }) => ({
    text: await readLog(context, await inspectContainer(context, id), lines),
  }),
  control: containerControl,
};
