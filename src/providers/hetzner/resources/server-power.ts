import type { Context } from "../../../provider-api/context.ts";
import { type EditPlan, edit } from "../builders/edit.ts";
import { type Server, servers } from "./server-row.ts";
import { bootDangers, unlessServerIs } from "./server-state.ts";

const view = ({ status }: Server) => ({ status });

/** The Action only delivers the signal. Whether the guest obeys shows in the status, later. */
function waitForGuest(context: Context, { id }: Server): EditPlan["slow"] {
  const args = { operation: "hetzner.poweroff_server", args: { id: context.ref(servers.kind, String(id)) } };
  return {
    advice:
      "Hetzner has sent the shutdown signal, and the guest has not obeyed it. Power can be cut instead.",
    next: [{ tool: "write_operation", args }],
  };
}

export const serverPowerOperations = [
  edit(servers, {
    route: "poweron_server",
    summary: "Start a stopped server",
    keywords: "boot power turn on",
    conflictsWith: ["shutdown_server", "poweroff_server"],
    view,
    plan: (row) => ({
      title: "start %",
      wanted: { status: "running" },
      dangers: bootDangers(row),
      inverse: [["shutdown_server"]],
    }),
  }),
  edit(servers, {
    route: "shutdown_server",
    summary: "Ask a server's system to shut down, and wait until it is off",
    keywords: "stop halt graceful turn off",
    command: "shutdown_server",
    conflictsWith: ["poweron_server"],
    view,
    plan: (row, _, context) => ({
      title: "shut down %",
      wanted: { status: "off" },
      interrupts: true,
      warnings: ["A server that is off costs the same."],
      slow: waitForGuest(context, row),
      inverse: [["poweron_server"]],
    }),
  }),
  edit(servers, {
    route: "poweroff_server",
    summary: "Cut a server's power at once",
    keywords: "force hard stop kill",
    conflictsWith: ["poweron_server"],
    danger: "Cuts the power, so data that is not yet written is lost.",
    view,
    plan: () => ({
      title: "cut the power of %",
      wanted: { status: "off" },
      interrupts: true,
      inverse: [["poweron_server"]],
    }),
  }),
  edit(servers, {
    route: "reboot_server",
    summary: "Ask a server's system to restart",
    keywords: "soft graceful",
    command: "reboot_server",
    view,
    plan: (row, _, context) => ({
      title: "reboot %",
      wanted: { status: "running" },
      always: true,
      interrupts: true,
      obstacle: unlessServerIs("running", row, context),
      dangers: bootDangers(row),
      unprovable:
        "Hetzner has sent the reboot signal and reads the server as running. It cannot see whether the guest restarted.",
    }),
  }),
  edit(servers, {
    route: "reset_server",
    summary: "Cut a server's power and start it again",
    keywords: "hard force restart reboot power cycle frozen hung",
    danger: "Cuts the power, so data that is not yet written is lost.",
    command: "reset_server",
    view,
    plan: (row) => ({
      title: "reset %",
      wanted: { status: "running" },
      always: true,
      interrupts: true,
      dangers: bootDangers(row),
    }),
  }),
];
