import * as z from "zod";
import { Problem } from "../core/problem.ts";
import { parseRef } from "../core/ref.ts";
import { loadTopology } from "../engine/queries/load-topology.ts";
import { readTarget, resolveWithin } from "../engine/resolve/targets.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import type { ConnectionHandle } from "../engine/runtime/connection-handle.ts";
import type { Resource } from "../provider-api/resource.ts";
import { familyOf, isEveryone } from "../topology/addresses.ts";
import { holdsAddress } from "../topology/match.ts";
import { hasRole } from "../topology/node.ts";
import { addressesTowards } from "./restrict/ways-in.ts";

const SSH_PORT = 22;
const namedImage = z.object({ name: z.string() });

interface Wanted {
  like?: string;
  server_type?: string;
  location?: string;
  image?: string;
  firewalls?: string[];
}

/** The settings of a new server: those that are given, or else those of the server `like`. */
export async function settingsOfServer(scope: CallScope, cloud: ConnectionHandle, wanted: Wanted) {
  async function read(kind: string, text: string) {
    const ref = parseRef(text);
    const id = ref?.connection === cloud.name && ref.kind === kind ? ref.id : text;
    return readTarget(scope, await resolveWithin(scope, { handle: cloud, kind: cloud.kind(kind) }, id, true));
  }
  const model = wanted.like ? await read("server", wanted.like) : undefined;
  const { details, links = [] } = model?.resource ?? {};
  const server_type = wanted.server_type ?? details?.type;
  const location = wanted.location ?? details?.location;
  if (!server_type || !location)
    throw new Problem("invalid_arguments", 'Give "server_type" and "location", or a server as "like".');
  const image = wanted.image ?? (model ? namedImage.safeParse(model.full.image).data?.name : "ubuntu-24.04");
  if (!image) {
    throw new Problem(
      "invalid_arguments",
      `${wanted.like} was made from a snapshot, or from an image that is gone. Pass "image", such as ubuntu-24.04.`,
    );
  }
  const names = wanted.firewalls ?? links.flatMap(({ kind, id }) => (kind === "firewall" ? id : []));
  const firewalls = await Promise.all(names.map(async (name) => (await read("firewall", name)).resource));
  return { server_type: String(server_type), location: String(location), image, firewalls };
}

/** Otherwise the server would be bought, and Coolify could not log in. It connects to the public IPv4 address. */
export async function requireSshForCoolify(
  scope: CallScope,
  platform: ConnectionHandle,
  firewalls: Resource[],
  more: string[] | undefined,
): Promise<void> {
  const sources = firewalls
    .flatMap(({ wiring }) => wiring?.inbound ?? [])
    .flatMap(({ from, to, sources }) => (from <= SSH_PORT && SSH_PORT <= to ? sources : []))
    .concat(more ?? [])
    .filter((source) => familyOf(source) === 4);
  if (sources.some(isEveryone)) return;
  const own = await addressesOfCoolify(scope, platform);
  const isLetIn = (network: string) =>
    sources.some((source) => holdsAddress(source, network.replace(/\/\d+$/, "")));
  // Where its address is not known, the caller says that `ssh_from` has it.
  if (own.length > 0 ? own.some(isLetIn) : more) return;
  const rules = [...firewalls.map(({ name }) => `the firewall ${name}`), ...(more ? ["ssh_from"] : [])];
  throw new Problem(
    "conflict",
    `Coolify connects over SSH from ${own[0] ?? "an address that is not known"}, which ${rules.join(" and ")} would ${own.length > 0 ? "" : "perhaps "}keep out. ` +
      `Pass "ssh_from" with ${own[0] ?? "Coolify's address"}: the server then gets a firewall of its own for that.`,
  );
}

async function addressesOfCoolify(scope: CallScope, platform: ConnectionHandle): Promise<string[]> {
  const { topology } = await loadTopology(scope, { fresh: true, around: [] });
  return topology.nodes
    .filter(hasRole("proxy"))
    .filter(
      ({ connection, resource }) => connection.name === platform.name && resource.wiring?.adminInterface,
    )
    .flatMap((host) => addressesTowards(topology, host, ""))
    .filter((network) => familyOf(network) === 4);
}
