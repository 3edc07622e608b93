import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { nameOrId } from "../api/display-names.ts";
import { idArgument } from "../api/resource-type.ts";
import { edit } from "../builders/edit.ts";
import { relativeCall } from "../builders/relative-call.ts";
import { type Server, servers } from "./server-row.ts";
import { blockUnlessServerIs } from "./server-state.ts";

const rescueView = ({ rescue_enabled }: Server) => ({ rescue_enabled });

/** Ways to get into a server without its own SSH login. */
export const serverAccessOperations = [
  edit(servers, {
    route: "reset_server_password",
    summary: "Give a running server a new root password",
    keywords: "forgot lost locked out",
    danger: "Grants root access with a new password, and the old password stops working.",
    command: "reset_password",
    lostPassword: () => "repeat this call to get a new one",
    propose: (row, _, context) => ({
      title: "reset the root password of %",
      obstacle: blockUnlessServerIs("running", row, context),
    }),
  }),
  edit(servers, {
    route: "request_server_console",
    summary: "Open a server's VNC console for one minute",
    keywords: "screen terminal kvm",
    danger: "Grants access to the server's console.",
    command: "request_console",
    lostPassword: () => "repeat this call to get a new one",
    propose: () => ({ title: "open the console of %" }),
  }),
  edit(servers, {
    route: "enable_server_rescue",
    summary: "Arm the rescue system for a server's next boot",
    keywords: "recovery repair locked out",
    danger: "Grants root access to the server's disk.",
    args: { set: { ssh_keys: z.array(idArgument("ssh_key")).optional() } },
    view: rescueView,
    lostPassword: () => "undo this change and repeat the call to get a new one",
    propose({ rescue_enabled }) {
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
        warnings: ["Reboot or reset the server within 60 minutes to enter the rescue system."],
        inverse: [relativeCall("disable_server_rescue")],
      };
    },
  }),
  edit(servers, {
    route: "disable_server_rescue",
    summary: "Disarm a server's rescue system",
    view: rescueView,
    propose: () => ({
      title: "disarm the rescue system of %",
      wanted: { rescue_enabled: false },
      irreversible: "Arming it again gives another password.",
    }),
  }),
  edit(servers, {
    route: "attach_server_iso",
    summary: "Put an ISO image in a server's drive, to boot from",
    keywords: "mount cd dvd",
    view: (row, { iso }) => ({ iso: row.iso ? nameOrId(iso, row.iso) : null }),
    propose: (row, { iso }) => ({
      title: `attach the ISO ${iso} to %`,
      wanted: { iso },
      interrupts: true,
      dangers: [
        "At its next start, whoever causes that, the server boots from the ISO and not from its own disk.",
      ],
      inverse: [
        row.iso
          ? relativeCall("attach_server_iso", { iso: String(row.iso.id) })
          : relativeCall("detach_server_iso"),
      ],
    }),
  }),
  edit(servers, {
    route: "detach_server_iso",
    summary: "Take the ISO image out of a server's drive",
    keywords: "unmount eject",
    view: (row) => ({ iso: row.iso ? (row.iso.name ?? String(row.iso.id)) : null }),
    propose: (row) => ({
      title: "detach the ISO of %",
      wanted: { iso: null },
      inverse: row.iso ? [relativeCall("attach_server_iso", { iso: String(row.iso.id) })] : [],
    }),
  }),
];
