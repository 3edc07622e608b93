import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import type { Check } from "../../../provider-api/write.ts";
import type { ContainerDetail } from "../api/container-records.ts";
import { findContainer, inspectContainer, listContainers } from "../api/containers.ts";
import { inspectNetwork } from "../api/networks.ts";
import { PROJECT_LABEL } from "../api/projects.ts";
import { containerArgument, networkArgument } from "./shared/arguments.ts";
import { findOrchestration, findOwnContainer } from "./shared/guards.ts";
import { chosenAliases, settingsOf } from "./shared/settings.ts";

const pairArgs = z.strictObject({ container: containerArgument, network: networkArgument });
const options = z.object({
  aliases: z
    .array(z.string().min(1).max(253))
    .max(100)
    .optional()
    .describe("further host names on this network"),
  ipv4_address: z.ipv4().optional(),
  ipv6_address: z.ipv6().optional(),
  link_local_addresses: z.array(z.string()).optional(),
  links: z.array(z.string()).optional(),
  driver_options: z.record(z.string(), z.string()).optional(),
  gateway_priority: z.int().optional(),
});
type Options = z.infer<typeof options>;

/** How a container is connected to a network. Undefined if it is not. */
function readOptions(container: ContainerDetail, network: string): Options | undefined {
  const endpoint = settingsOf(container).NetworkSettings.Networks[network];
  if (!endpoint) return undefined;
  // Docker keeps the settings of a connect that has failed.
  if (container.state === "running" && !endpoint.EndpointID && !endpoint.IPAddress) return undefined;
  const { IPAMConfig, Links, DriverOpts, GwPriority } = endpoint;
  const aliases = chosenAliases(container, endpoint);
  return {
    aliases: aliases.length > 0 ? aliases : undefined,
    ipv4_address: IPAMConfig?.IPv4Address || undefined,
    ipv6_address: IPAMConfig?.IPv6Address || undefined,
    link_local_addresses: IPAMConfig?.LinkLocalIPs,
    links: Links ?? undefined,
    driver_options: DriverOpts && Object.keys(DriverOpts).length > 0 ? DriverOpts : undefined,
    gateway_priority: GwPriority || undefined,
  };
}

function hasOptions(current: Options, { aliases = [], ...rest }: Options): boolean {
  const held = new Map(Object.entries(current));
  return (
    aliases.every((alias) => current.aliases?.includes(alias)) &&
    Object.entries(rest).every(
      ([name, value]) => value === undefined || isDeepStrictEqual(held.get(name), value),
    )
  );
}

function toEndpoint(wanted: Options) {
  const { ipv4_address: IPv4Address, ipv6_address: IPv6Address, link_local_addresses: LinkLocalIPs } = wanted;
  return {
    Aliases: wanted.aliases,
    IPAMConfig: (IPv4Address ?? IPv6Address ?? LinkLocalIPs) && { IPv4Address, IPv6Address, LinkLocalIPs },
    Links: wanted.links,
    DriverOpts: wanted.driver_options,
    GwPriority: wanted.gateway_priority,
  };
}

/** An internal network has no route out, and keeps its containers apart from all others. */
async function describeLostIsolation(context: Context, container: ContainerDetail, network: string) {
  const isInternal = async (name: string) => (await inspectNetwork(context, name)).Internal;
  if (await isInternal(network)) return [`Lets ${container.name} into the internal network ${network}.`];
  const current = await Promise.all(container.networks.map(({ name }) => isInternal(name)));
  const isIsolated = current.length > 0 && current.every(Boolean);
  return isIsolated ? [`${container.name} is only on internal networks, and gets a route out.`] : [];
}

/** The engine's DNS answers with every container that has a name, so a second one takes a share of its traffic. */
async function describeTakenAliases(context: Context, network: string, aliases: string[]) {
  if (aliases.length === 0) return [];
  const members = (await listContainers(context)).filter(({ networks }) =>
    networks.some(({ name }) => name === network),
  );
  const others = await Promise.all(members.map(({ id }) => findContainer(context, id)));
  return others.flatMap((other) => {
    const taken =
      other && aliases.find((alias) => alias === other.name || other.aliases[network]?.includes(alias));
    return taken ? `${other.name} already answers to ${taken} on ${network}, and loses requests.` : [];
  });
}

function warnOfRecreation({ name, labels }: ContainerDetail): string[] {
  if (!labels[PROJECT_LABEL]) return [];
  return [`This lasts until Compose recreates ${name}. To keep it, change the service's networks too.`];
}

async function post({ http }: Context, action: "connect" | "disconnect", network: string, json: JsonObject) {
  await http.send({ method: "POST", path: `/networks/{network}/${action}`, params: { network }, json });
}

/**
 * If Docker has kept the address that it refused, the container's next start would fail on it. Those settings cannot be
 * disconnected, but a connect without an address replaces them.
 */
async function clearFailedConnect(context: Context, id: string, network: string): Promise<void> {
  const container = await findContainer(context, id);
  if (!container?.networks.some(({ name }) => name === network) || readOptions(container, network)) return;
  await post(context, "connect", network, { Container: id, EndpointConfig: {} });
  await post(context, "disconnect", network, { Container: id });
}

const state = z.object({ id: z.string(), options });
type Pair = z.infer<typeof pairArgs>;

async function checkPair(context: Context, id: string, args: Pair, wanted?: Options): Promise<Check<never>> {
  const container = await findContainer(context, id);
  if (!container) return { status: "mismatch", message: `${args.container} no longer exists.` };
  const current = readOptions(container, args.network);
  const message = `${args.container} is ${current ? "" : "not "}on the network ${args.network}.`;
  if (!current || !wanted) return { status: current || wanted ? "untouched" : "confirmed", message };
  if (hasOptions(current, wanted)) return { status: "confirmed", message };
  return { status: "mismatch", message: `${message} Its aliases or addresses are not the requested ones.` };
}

async function describeDrift(context: Context, id: string, args: Pair, wanted?: Options) {
  const { status, message } = await checkPair(context, id, args, wanted);
  return status === "confirmed" ? undefined : message;
}

const connectNetwork = defineWrite({
  id: "docker.connect_network",
  summary: "Connect a container to a network, so that it and the containers there reach each other by name",
  keywords: "attach join proxy alias",
  method: "POST",
  path: "/networks/{network}/connect",
  effect: "write",
  args: pairArgs.extend(options.shape),
  stored: { state, receipt: z.undefined() },
  async prepare(context, { container: name, network, ...wanted }) {
    const container = await inspectContainer(context, name);
    const current = readOptions(container, network);
    const prepared = {
      title: `connect container ${container.name} to network ${network}`,
      target: context.ref("container", container.name),
      state: { id: container.id, options: wanted },
    };
    if (current) {
      const message = `${name} is on ${network} already, with other aliases or addresses. Disconnect it first.`;
      return { ...prepared, diff: [], unchanged: hasOptions(current, wanted), obstacle: { message } };
    }
    const mode = settingsOf(container).HostConfig.NetworkMode;
    const hasOwnNetworks = mode !== "host" && !mode.startsWith("container:");
    const message = `${name} has the network mode ${mode}, so it cannot join a network. Recreate it without that mode.`;
    return {
      ...prepared,
      diff: [{ field: `networks.${network}`, after: wanted }],
      obstacle: hasOwnNetworks ? findOrchestration(container) : { message },
      dangers: [
        ...(await describeLostIsolation(context, container, network)),
        ...(await describeTakenAliases(context, network, wanted.aliases ?? [])),
      ],
      warnings: warnOfRecreation(container),
    };
  },
  async send(context, { network }, { id, options }) {
    const json = { Container: id, EndpointConfig: toEndpoint(options) };
    const problem = await valueOrProblem(post(context, "connect", network, json));
    if (!problem) return;
    if (problem.status === undefined || !(await valueOrProblem(clearFailedConnect(context, id, network))))
      throw problem;
    const leftOver = `Docker has kept ${network} in the container's settings, so its next start may fail.`;
    throw new ProviderProblem(problem.reason, `${problem.message} ${leftOver}`, { impact: problem.impact });
  },
  check: (context, { args, state }) => checkPair(context, state.id, args, state.options),
  undo: {
    calls: ({ args: { container, network } }) => [
      callTo("docker.disconnect_network", { container, network }),
    ],
    drift: (context, { args, state }) => describeDrift(context, state.id, args, state.options),
  },
});

const disconnectNetwork = defineWrite({
  id: "docker.disconnect_network",
  summary: "Disconnect a container from a network",
  keywords: "detach leave isolate",
  method: "POST",
  path: "/networks/{network}/disconnect",
  effect: "write",
  args: pairArgs,
  stored: { state, receipt: z.undefined() },
  async prepare(context, { container: name, network }) {
    const container = await inspectContainer(context, name);
    const current = readOptions(container, network);
    const isLast = container.networks.length === 1;
    return {
      title: `disconnect container ${container.name} from network ${network}`,
      target: context.ref("container", container.name),
      diff: current ? [{ field: `networks.${network}`, before: current }] : [],
      unchanged: !current,
      obstacle: findOrchestration(container) ?? (await findOwnContainer(container)),
      removal: `Cuts ${container.name} off from ${isLast ? "its only network" : `the containers on ${network}`}.`,
      interrupts: true,
      warnings: current ? warnOfRecreation(container) : [],
      state: { id: container.id, options: current ?? {} },
    };
  },
  async send(context, { network }, { id }) {
    await post(context, "disconnect", network, { Container: id });
  },
  check: (context, { args, state }) => checkPair(context, state.id, args),
  undo: {
    calls: ({ args, state }) => [callTo("docker.connect_network", { ...args, ...state.options })],
    drift: (context, { args, state }) => describeDrift(context, state.id, args),
  },
});

export const networkWrites = [connectNetwork, disconnectNetwork];
