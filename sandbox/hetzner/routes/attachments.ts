import type { Plan } from "../http/collection.ts";
import type { Call } from "../http/route.ts";
import { overlaps } from "../model/addresses.ts";
import { ApiError, byId } from "../model/errors.ts";
import { planAttachment } from "../model/private-net.ts";
import type { LoadBalancer, Server } from "../model/rows.ts";
import { removeWhere } from "../model/table.ts";

type Member = Server | LoadBalancer;

function networkOf({ project, body }: Call) {
  return byId(project.networks, body.integer("network"), "network");
}

export function attachmentOf(call: Call, member: Member) {
  const network = networkOf(call);
  const link = member.private_net.find((candidate) => candidate.network === network.id);
  if (!link) throw call.body.invalid("network", "is not attached");
  return { network, link };
}

export function planAttach(call: Call, member: Member, type: "server" | "load_balancer"): Plan {
  const { body, project } = call;
  const network = networkOf(call);
  const joined = project.networks.filter(({ id }) => member.private_net.some((link) => link.network === id));
  if (joined.includes(network) || (type === "load_balancer" && joined.length > 0)) {
    throw new ApiError(`${type}_already_attached`, "already attached to a network");
  }
  if (joined.some((other) => overlaps(other.ip_range, network.ip_range))) {
    throw new ApiError("networks_overlap", "the network overlaps one that is attached");
  }
  const wish = {
    ip: body.string("ip", ""),
    ip_range: body.string("ip_range", ""),
    alias_ips: body.strings("alias_ips", []),
  };
  const attachment = () => planAttachment(call, network, member.location, wish);
  // Once to refuse early, and again at the end, when another member may have taken the address.
  attachment();
  return {
    mentions: [{ id: network.id, type: "network" }],
    done: () => member.private_net.push(attachment()),
  };
}

export function planDetach(call: Call, member: Member): Plan {
  const { network, link } = attachmentOf(call, member);
  return {
    mentions: [{ id: network.id, type: "network" }],
    done: () => removeWhere(member.private_net, (other) => other === link),
  };
}
