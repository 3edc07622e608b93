import { type Call, type Handlers, serverOf } from "../http/handler.ts";
import { conflict, EMPTY, found, invalid, unavailable } from "../http/replies.ts";
import { type Server, serverIds } from "../model/server.ts";
import { addVSwitch, type Member, type VSwitch } from "../model/vswitch.ts";
import { afterProcessing } from "../model/world.ts";
import { cancel } from "./cancellations.ts";

const VSWITCHES_PER_SERVER = 5;

function vswitchOf({ state, params }: Call): VSwitch {
  return found(
    state.vswitches.find((row) => String(row.id) === params.id),
    "vSwitch",
  );
}

function idleVSwitch(call: Call): VSwitch {
  const vswitch = vswitchOf(call);
  if (vswitch.members.some((member) => member.status === "processing")) {
    throw conflict("The last change is not done yet", "VSWITCH_IN_PROCESS");
  }
  return vswitch;
}

function summary({ id, name, vlan, cancellation_date }: VSwitch) {
  return { id, name, vlan, cancelled: cancellation_date !== null };
}

function detail(vswitch: VSwitch) {
  const server = vswitch.members.map((member) => ({ ...serverIds(member.server), status: member.status }));
  return { ...summary(vswitch), server, subnet: vswitch.subnet, cloud_network: vswitch.cloud_network };
}

function readSettings({ form }: Call) {
  const vlan = form.integer("vlan") ?? 0;
  if (vlan < 4000 || vlan > 4091) throw invalid("vlan");
  return { name: form.text("name"), vlan };
}

function namedServers(call: Call): Server[] {
  return [...new Set(call.form.list("server").map((reference) => serverOf(call, reference)))];
}

function memberOf(vswitch: VSwitch, server: Server): Member | undefined {
  return vswitch.members.find((member) => member.server === server);
}

/** A VLAN id has to be unique on each server, not in the account. */
function requireRoom({ state }: Call, vswitch: VSwitch, server: Server, vlan: number): void {
  const others = state.vswitches.filter((other) => other !== vswitch && memberOf(other, server));
  if (others.some((other) => other.vlan === vlan)) {
    throw conflict("A server has this VLAN on another vSwitch", "VSWITCH_VLAN_NOT_UNIQUE");
  }
  if (others.length >= VSWITCHES_PER_SERVER) {
    throw conflict("A server is on too many vSwitches", "VSWITCH_PER_SERVER_LIMIT_REACHED");
  }
}

function configure({ world }: Call, member: Member): void {
  member.status = "processing";
  afterProcessing(world, () => {
    // A test may have marked it as failed meanwhile.
    if (member.status === "processing") member.status = "ready";
  });
}

export const vswitch = {
  "GET /vswitch": ({ state }) => ({ status: 200, body: state.vswitches.map(summary) }),
  "POST /vswitch": (call) => ({ status: 201, body: detail(addVSwitch(call.world, readSettings(call))) }),
  "GET /vswitch/{id}": (call) => ({ status: 200, body: detail(vswitchOf(call)) }),
  "POST /vswitch/{id}": (call) => {
    const row = idleVSwitch(call);
    const settings = readSettings(call);
    if (settings.vlan !== row.vlan) {
      for (const { server } of row.members) requireRoom(call, row, server, settings.vlan);
      for (const member of row.members) configure(call, member);
    }
    Object.assign(row, settings);
    return EMPTY;
  },
  "DELETE /vswitch/{id}": (call) => {
    cancel(call, vswitchOf(call));
    return EMPTY;
  },
  "POST /vswitch/{id}/server": (call) => {
    const row = idleVSwitch(call);
    const servers = namedServers(call);
    for (const server of servers) {
      if (!server.vswitch) throw unavailable("VSWITCH");
      requireRoom(call, row, server, row.vlan);
    }
    for (const server of servers) {
      const member: Member = memberOf(row, server) ?? { server, status: "processing" };
      if (!row.members.includes(member)) row.members.push(member);
      configure(call, member);
    }
    return EMPTY;
  },
  "DELETE /vswitch/{id}/server": (call) => {
    const row = idleVSwitch(call);
    const leaving = namedServers(call).map((server) =>
      found(memberOf(row, server), "server on this vSwitch", "SERVER_NOT_FOUND"),
    );
    for (const member of leaving) member.status = "processing";
    afterProcessing(call.world, () => {
      row.members = row.members.filter((member) => !leaving.includes(member));
    });
    return EMPTY;
  },
} satisfies Handlers;
