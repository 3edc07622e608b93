import type { Container } from "../../../provider-api/container-host.ts";
import type { Resource, ResourceKind } from "../../../provider-api/resource.ts";
import { inspectNetwork, listNetworks, type Network } from "../api/networks.ts";
import { PROJECT_LABEL } from "../api/projects.ts";
import { sortByName } from "../api/schema.ts";
import { maskLabels } from "../api/secrets.ts";
import { linksTo } from "./format.ts";
import { findUsers, usageStatus, withPermittedLinks } from "./usage.ts";

const networksOf = ({ networks }: Container) => networks.map(({ name }) => name);

function describeNetwork(network: Network, users: Container[]): Resource {
  // Podman's containers call its default network by another name, so only the network's own record has them.
  const names = [
    ...users.map(({ name }) => name),
    ...Object.values(network.Containers).map(({ Name }) => Name),
  ];
  const members = [...new Set(names)].map((name) => ({ name }));
  return {
    kind: "docker_network",
    id: network.Name,
    name: network.Name,
    status: usageStatus(members),
    domains: [],
    addresses: network.IPAM?.Config.flatMap(({ Subnet }) => Subnet || []) ?? [],
    labels: maskLabels(network.Labels),
    links: linksTo(members),
    details: {
      driver: network.Driver,
      internal: network.Internal,
      containers: members.length,
      project: network.Labels[PROJECT_LABEL],
    },
  };
}

export const networks: ResourceKind = {
  kind: "docker_network",
  secondary: true,
  columns: ["status", "driver", "addresses", "containers"],
  operations: { list: "docker.list_networks", read: "docker.get_network" },
  async list(context) {
    const [all, usersOf] = await Promise.all([listNetworks(context), findUsers(context, networksOf)]);
    return sortByName(all.map((network) => describeNetwork(network, usersOf(network.Name))));
  },
  async read(context, id) {
    const [network, usersOf] = await Promise.all([
      inspectNetwork(context, id),
      findUsers(context, networksOf),
    ]);
    return {
      resource: withPermittedLinks(context, describeNetwork(network, usersOf(network.Name))),
      full: network,
    };
  },
};
