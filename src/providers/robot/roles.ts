import type { Context } from "../../catalog/context.ts";
import { controlCall, type Examination, type Opening, type Role } from "../../catalog/estate.ts";
import type { Resource } from "../../catalog/resource.ts";
import { unlessCode } from "./api/replies.ts";
import { readFirewall } from "./network/firewall.ts";
import { openingsOf } from "./network/firewall-filter.ts";
import { readPower } from "./servers/power-state.ts";

async function readInbound(context: Context, server_number: string): Promise<Opening[] | undefined> {
  const firewall = await unlessCode("FIREWALL_NOT_AVAILABLE", readFirewall(context, { server_number }));
  return firewall?.status === "active" ? openingsOf(firewall.input) : undefined;
}

/** A server's listed status says only whether it is provisioned. */
async function examine(context: Context, { kind, id, name }: Resource): Promise<Examination> {
  const [{ power }, inbound] = await Promise.all([readPower(context, id), readInbound(context, id)]);
  const off = {
    evidence: `The dedicated server ${name} is off.`,
    fix: controlCall(context.ref(kind, id), "start"),
  };
  return {
    faults: power === "off" ? [off] : [],
    unknown: power === null ? "Robot does not tell whether this model is on." : undefined,
    wiring: { inbound },
  };
}

export const roles: Record<string, Role> = { dedicated_server: { part: "server", examine } };
