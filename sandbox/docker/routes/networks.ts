import { z } from "zod";
import { macAddress } from "../http/container-views.ts";
import { applyFilters, isTrue, matchesPattern } from "../http/filters.ts";
import { NO_CONTENT, ok, parseBody, type Routes } from "../http/handler.ts";
import { endpointConfig, labels } from "../model/config.ts";
import { getContainer } from "../model/containers.ts";
import {
  connect,
  createNetwork,
  disconnect,
  getNetwork,
  isPredefined,
  membersOf,
  removeNetwork,
} from "../model/networks.ts";
import { formatTime, type Network } from "../model/world.ts";

const createRequest = z.object({ Name: z.string(), Labels: labels.nullish() });
const memberRequest = z.object({ Container: z.string(), EndpointConfig: endpointConfig.nullish() });

/** `Containers` is empty in a list. Only an inspect fills it. */
function listNetwork({ id, name, driver, createdAt, prefix, labels }: Network) {
  const Config = prefix ? [{ Subnet: `${prefix}.0.0/16`, Gateway: `${prefix}.0.1` }] : [];
  return {
    Name: name,
    Id: id,
    Created: formatTime(createdAt),
    Scope: "local",
    Driver: driver,
    EnableIPv6: false,
    IPAM: { Driver: "default", Options: null, Config },
    Internal: false,
    Attachable: false,
    Ingress: false,
    Containers: {},
    Options: {},
    Labels: labels,
  };
}

export const networkRoutes: Routes = {
  "GET /networks"({ world, query }) {
    const isUnused = (network: Network) =>
      !isPredefined(network.name) && membersOf(world, network).length === 0;
    const networks = applyFilters(world.state.networks, query, (network) => network.labels, {
      id: ({ id }, value) => id.startsWith(value),
      name: ({ name }, value) => matchesPattern(name, value),
      driver: ({ driver }, value) => driver === value,
      type: ({ name }, value) => isPredefined(name) === (value === "builtin"),
      dangling: (network, value) => isUnused(network) === isTrue(value),
    });
    return ok(networks.map(listNetwork));
  },

  "GET /networks/{name}"({ world, name }) {
    const network = getNetwork(world, name);
    const members = membersOf(world, network).map(({ container, link: { id, address } }) => [
      container.id,
      {
        Name: container.name,
        EndpointID: id,
        MacAddress: macAddress(address),
        IPv4Address: address && `${address}/16`,
        IPv6Address: "",
      },
    ]);
    return ok({ ...listNetwork(network), Containers: Object.fromEntries(members) });
  },

  "POST /networks/create"({ world, body }) {
    const { Name, Labels } = parseBody(createRequest, body);
    return { status: 201, body: { Id: createNetwork(world, Name, Labels ?? {}).id, Warning: "" } };
  },

  "POST /networks/{name}/connect"({ world, name, body }) {
    const { Container, EndpointConfig } = parseBody(memberRequest, body);
    const container = getContainer(world, Container);
    connect(world, getNetwork(world, name), container, EndpointConfig);
    return ok();
  },

  "POST /networks/{name}/disconnect"({ world, name, body }) {
    const container = getContainer(world, parseBody(memberRequest, body).Container);
    disconnect(world, getNetwork(world, name), container);
    return ok();
  },

  "DELETE /networks/{name}"({ world, name }) {
    removeNetwork(world, getNetwork(world, name));
    return NO_CONTENT;
  },
};
