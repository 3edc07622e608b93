import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { idOf } from "../api/resource-type.ts";
import { edit } from "../builders/edit.ts";
import { type Server, servers } from "./server-row.ts";
import { unlessServerIs } from "./server-state.ts";
import { asAsked } from "./servers.ts";

const rescueView = ({ rescue_enabled }: Server) => ({ rescue_enabled });

/** Ways into a server other than its own system's. */
export const serverAccessOperations = [
  edit(servers, {
    route: "reset_server_password",
    summary: "Give a running server a new root password",
    keywords: "forgot lost locked out",
    danger: "Grants root access with a new password, and ends the old one.",
    command: "reset_password",
    lostPassword: () => "repeat this call for another",
    plan: (row, _, context) => ({
      title: "reset the root password of %",
      obstacle: unlessServerIs("running", row, context),
    }),
  }),
  edit(servers, {
    route: "request_server_console",
    summary: "Open a server's VNC console for one minute",
    keywords: "screen terminal kvm",
    danger: "Grants access to the server's console.",
    command: "request_console",
    lostPassword: () => "repeat this call for another",
    plan: () => ({ title: "open the console of %" }),
  }),
  edit(servers, {
    route: "enable_server_rescue",
    summary: "Arm the rescue system for a server's next boot",
    keywords: "recovery repair locked out",
    danger: "Grants root access to the server's disk.",
    args: { set: { ssh_keys: z.array(idOf("ssh_key")).optional() } },
    view: rescueView,
    lostPassword: () => "undo this and repeat it for another",
    plan({ rescue_enabled }) {
      if (rescue_enabled) {
        throw new Problem(
          "conflict",
          "The rescue system is already armed. For another password or other keys, call hetzner.disable_server_rescue first.",
        );
      }
      return {
        title: "arm the rescue system of %",
        wanted: { rescue_enabled: true },
        interrupts: true,
        warnings: ["It takes a reboot or reset to enter it, within 60 minutes."],
        inverse: [["disable_server_rescue"]],
      };
    },
  }),
  edit(servers, {
    route: "disable_server_rescue",
    summary: "Disarm a server's rescue system",
    view: rescueView,
    plan: () => ({
      title: "disarm the rescue system of %",
      wanted: { rescue_enabled: false },
      irreversible: "Arming it again gives another password.",
    }),
  }),
  edit(servers, {
    route: "attach_server_iso",
    summary: "Put an ISO image in a server's drive, to boot from",
    keywords: "mount cd dvd",
    view: (row, { iso }) => ({ iso: asAsked(iso, row.iso) }),
    plan: (row, { iso }) => ({
      title: `attach the ISO ${iso} to %`,
      wanted: { iso },
      interrupts: true,
      dangers: [
        "At its next start, whoever causes that, the server boots from the ISO and not from its own disk.",
      ],
      inverse: [row.iso ? ["attach_server_iso", { iso: String(row.iso.id) }] : ["detach_server_iso"]],
    }),
  }),
  edit(servers, {
    route: "detach_server_iso",
    summary: "Take the ISO image out of a server's drive",
    keywords: "unmount eject",
    view: (row) => ({ iso: asAsked(undefined, row.iso) }),
    plan: (row) => ({
      title: "detach the ISO of %",
      wanted: { iso: null },
      inverse: [["attach_server_iso", { iso: String(row.iso?.id) }]],
    }),
  }),
];
