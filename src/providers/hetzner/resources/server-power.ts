import { callTo, writeCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { type EditProposal, edit } from "../builders/edit.ts";
import { relativeCall } from "../builders/relative-call.ts";
import { type Server, servers } from "./server-row.ts";
import { blockUnlessServerIs, bootDangers } from "./server-state.ts";

const view = ({ status }: Server) => ({ status });

/** The Action only delivers the signal. The server's status shows later whether its operating system shut down. */
function waitForGuest(context: Context, { id }: Server): EditProposal["slow"] {
  const ref = context.ref(servers.kind, String(id));
  return {
    advice:
      "Hetzner has sent the shutdown signal, but the operating system has not shut down. You can cut the power instead.",
    next: [writeCall(callTo("hetzner.poweroff_server", { id: ref }))],
  };
}

export const serverPowerOperations = [
  edit(servers, {
    route: "poweron_server",
    summary: "Start a stopped server",
    keywords: "boot power turn on",
    idempotent: true,
    conflictsWith: ["shutdown_server", "poweroff_server"],
    view,
    propose: (row) => ({
      title: "start %",
      wanted: { status: "running" },
      dangers: bootDangers(row),
      inverse: [relativeCall("shutdown_server")],
    }),
  }),
  edit(servers, {
    route: "shutdown_server",
    summary: "Ask a server's system to shut down, and wait until it is off",
    keywords: "stop halt graceful turn off",
    command: "shutdown_server",
    idempotent: true,
    conflictsWith: ["poweron_server"],
    view,
    propose: (row, _, context) => ({
      title: "shut down %",
      wanted: { status: "off" },
      interrupts: true,
      warnings: ["A server that is off costs the same."],
      slow: waitForGuest(context, row),
      inverse: [relativeCall("poweron_server")],
    }),
  }),
  edit(servers, {
    route: "poweroff_server",
    summary: "Cut a server's power at once",
    keywords: "force hard stop kill",
    conflictsWith: ["poweron_server"],
    danger: "Cuts the power, so data that is not yet written is lost.",
    view,
    propose: () => ({
      title: "cut the power of %",
      wanted: { status: "off" },
      interrupts: true,
      inverse: [relativeCall("poweron_server")],
    }),
  }),
  edit(servers, {
    route: "reboot_server",
    summary: "Ask a server's system to restart",
    keywords: "soft graceful",
    command: "reboot_server",
    view,
    propose: (row, _, context) => ({
      title: "reboot %",
      wanted: { status: "running" },
      always: true,
      interrupts: true,
      obstacle: blockUnlessServerIs("running", row, context),
      dangers: bootDangers(row),
      unprovable:
        "Hetzner has sent the reboot signal and reports the server as running, but cannot see whether the operating system restarted.",
    }),
  }),
  edit(servers, {
    route: "reset_server",
    summary: "Cut a server's power and start it again",
    keywords: "hard force restart reboot power cycle frozen hung",
    danger: "Cuts the power, so data that is not yet written is lost.",
    command: "reset_server",
    view,
    propose: (row) => ({
      title: "reset %",
      wanted: { status: "running" },
      always: true,
      interrupts: true,
      dangers: bootDangers(row),
    }),
  }),
];
