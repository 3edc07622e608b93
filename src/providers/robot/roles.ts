import { controlCall } from "../../provider-api/call.ts";
import type { Context } from "../../provider-api/context.ts";
import type { Resource } from "../../provider-api/resource.ts";
import type { Inspection, Role } from "../../provider-api/role.ts";
import { undefinedOnCode } from "./api/replies.ts";
import { isInProcess } from "./builders/edit.ts";
import { readFirewall } from "./network/firewall.ts";
import { listOpenPorts } from "./network/firewall-effect.ts";
import { restrictPort } from "./network/port-restriction.ts";
import { readPower } from "./servers/power-state.ts";

async function inspectFirewall(context: Context, { id, addresses }: Resource): Promise<Inspection> {
  const firewall = await undefinedOnCode(
    "FIREWALL_NOT_AVAILABLE",
    readFirewall(context, { server_number: id }),
  );
  if (firewall && isInProcess(firewall.status))
    return { unchecked: ["Robot is applying a change to the firewall, so what it lets in is not known."] };
  const hasIpv6 = addresses.some((address) => address.includes(":"));
  return {
    wiring: { inbound: firewall?.status === "active" ? listOpenPorts(firewall, hasIpv6) : undefined },
  };
}

/** A server's listed status says only whether it is provisioned. */
async function inspect(context: Context, server: Resource): Promise<Inspection> {
  const { kind, id, name } = server;
  const [{ power }, firewall] = await Promise.all([readPower(context, id), inspectFirewall(context, server)]);
  const off = {
    evidence: `The dedicated server ${name} is off.`,
    fix: controlCall(context.ref(kind, id), "start"),
  };
  return {
    ...firewall,
    faults: power === "off" ? [off] : [],
    unknown: power === null ? "Robot does not report the power state of this server model." : undefined,
  };
}

export const roles: Record<string, Role> = {
  dedicated_server: { part: "server", inspect, restrict: restrictPort },
};
