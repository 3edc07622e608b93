import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { parseRef } from "../../../core/ref.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { labelsArgument } from "../api/labels.ts";
import { type Pricing, quotePrice, resolveLocationName } from "../api/price-list.ts";
import { idArgument, readRow } from "../api/resource-type.ts";
import { changeProtection, update } from "../builders/common-edits.ts";
import { create } from "../builders/create.ts";
import type { Assessment } from "../builders/definition.ts";
import { edit } from "../builders/edit.ts";
import { blockIfProtected, blockUntil } from "../builders/obstacles.ts";
import { read, standardReads } from "../builders/read.ts";
import { relativeCall } from "../builders/relative-call.ts";
import { remove } from "../builders/remove.ts";
import { images } from "./images.ts";
import { assessNewServer, assessServerLabels } from "./label-selectors.ts";
import { blockIfAnyAssigned, splitPrimaryIps } from "./primary-ip-row.ts";
import { type Server, servers } from "./server-row.ts";
import { serverName } from "./server-state.ts";
import { changeType } from "./server-type.ts";
import { blockIfAnyAttached } from "./volumes.ts";

const USER_DATA_DANGER = "Runs the caller's user_data as root.";
const PASSWORD_DANGER = "Without ssh_keys, root can log in over SSH with a password.";
const NEW_PASSWORD = "if root has no SSH key, get another with hetzner.reset_server_password";

const user_data = z.string().meta({ secret: true, script: true }).optional();

/** Each firewall is a name, a ref or an id, or Hetzner's `{firewall: <id>}`. */
const firewallList = z.array(z.union([idArgument("firewall"), z.strictObject({ firewall: z.int() })]));

/** Turns a snapshot's ref into its id. Hetzner resolves image names itself, since most images are public. */
function resolveImage(context: Context, image: string): string {
  const ref = parseRef(image);
  if (!ref) return image;
  if (context.ref("image", ref.id) === image) return ref.id;
  throw new Problem(
    "invalid_arguments",
    `"image" takes a ref that starts with ${context.ref("image", "")}, not ${image}.`,
  );
}

const createServer = create(servers, {
  route: "create_server",
  summary: "Order a cloud server",
  keywords: "new buy rent provision launch vm vps machine instance",
  billed: true,
  args: {
    set: {
      user_data,
      labels: labelsArgument.optional(),
      ssh_keys: z.array(idArgument("ssh_key")).optional(),
      networks: z.array(idArgument("network")).optional(),
      volumes: z.array(idArgument("volume")).optional(),
      placement_group: idArgument("placement_group").optional(),
      firewalls: firewallList.optional(),
    },
  },
  async propose(args, context) {
    const location = await resolveLocationName(context, args.location);
    const { enable_ipv4 = true, ipv4, ipv6 } = args.public_net ?? {};
    const selected = await assessNewServer(context, args.labels ?? {});
    return {
      ...selected,
      title: `create server "${args.name}" (${args.server_type}, ${args.image}${location ? `, ${location}` : ""})`,
      price: await quotePrice(context, (list) => [
        list.line("server", args.server_type, location),
        ...(enable_ipv4 && !ipv4 ? [list.line("primary_ip", "ipv4", location)] : []),
      ]),
      obstacle:
        (await blockIfAnyAssigned(context, [ipv4, ipv6])) ??
        (await blockIfAnyAttached(context, args.volumes ?? [])),
      dangers: [
        ...(args.user_data ? [USER_DATA_DANGER] : []),
        ...(args.ssh_keys?.length ? [] : [PASSWORD_DANGER]),
        ...(selected.dangers ?? []),
      ],
      body: {
        image: resolveImage(context, args.image),
        firewalls: args.firewalls?.map((each) =>
          typeof each === "string" ? { firewall: Number(each) } : each,
        ),
      },
    };
  },
  lostPassword: ({ ssh_keys }) => (ssh_keys?.length ? undefined : NEW_PASSWORD),
  whyNotReady({ status }, { start_after_create }) {
    const wanted = start_after_create === false ? "off" : "running";
    return status === wanted ? undefined : `is ${status}, not ${wanted}`;
  },
});

/** Lists what is deleted with a server, and what remains and is still billed. */
async function assessDeletion(server: Server, context: Context): Promise<Assessment> {
  const addresses = await splitPrimaryIps(context, servers, server);
  const kept = [
    ...server.volumes.map((id) => context.ref("volume", String(id))),
    ...server.public_net.floating_ips.map((id) => context.ref("floating_ip", String(id))),
    ...addresses.kept.filter(({ row }) => row.type === "ipv4").map(({ id }) => context.ref("primary_ip", id)),
  ];
  return {
    interrupts: true,
    dangers: [
      ...(server.backup_window ? ["The server's backups are deleted with it; snapshots stay."] : []),
      ...addresses.released.map(({ row }) => `The address ${row.ip} is released.`),
    ],
    warnings: kept.length > 0 ? [`These resources remain, and are still billed: ${kept.join(", ")}.`] : [],
  };
}

const rebuild = edit(servers, {
  route: "rebuild_server",
  summary: "Wipe a server's disk and install an image or snapshot on it",
  keywords: "reinstall restore reimage",
  danger: "Erases everything on the server's disk.",
  command: "rebuild_server",
  args: { set: { user_data } },
  lostPassword: () => NEW_PASSWORD,
  propose: (row, { image, user_data }, context, id) => ({
    title: `erase % and install ${image}`,
    body: { image: resolveImage(context, image) },
    alsoShown: { image },
    basis: row.image?.id,
    obstacle: blockIfProtected(context, servers, { id, row }),
    losesData: true,
    interrupts: true,
    dangers: user_data ? [USER_DATA_DANGER] : [],
  }),
});

const backupsView = (row: Server): JsonObject => ({ backups: Boolean(row.backup_window) });

const enableBackup = edit(servers, {
  route: "enable_server_backup",
  summary: "Turn on a server's daily backups",
  keywords: "automatic nightly",
  billed: true,
  view: backupsView,
  propose: async (row, _, context) => ({
    title: "turn on backups of %",
    wanted: { backups: true },
    price: await quotePrice(context, (list) => [
      list.backupsOf(list.line("server", row.server_type.name, row.location.name)),
    ]),
    inverse: [relativeCall("disable_server_backup")],
  }),
});

const disableBackup = edit(servers, {
  route: "disable_server_backup",
  summary: "Turn off a server's daily backups and delete those it has",
  danger: "Deletes all of the server's backups at once.",
  view: backupsView,
  propose: () => ({
    title: "turn off and delete the backups of %",
    wanted: { backups: false },
    losesData: true,
    irreversible: "The deleted backups cannot be restored.",
  }),
});

const createImage = create(images, {
  route: "create_server_image",
  from: servers,
  summary: "Take a snapshot or a backup of a server's disk",
  keywords: "save copy clone now",
  billed: true,
  args: { set: { labels: labelsArgument.optional() } },
  async propose(args, context) {
    const server = await readRow(context, servers, args.id);
    const isBackup = args.type === "backup";
    const size = server.primary_disk_size;
    const snapshot = (list: Pricing) =>
      size
        ? list.gigabytes("image", size, `snapshot, at most (a full ${size} GB disk)`)
        : "The disk's size is not known.";
    return {
      title: `take a ${isBackup ? "backup" : "snapshot"} of ${serverName(server)}`,
      obstacle:
        isBackup && !server.backup_window
          ? blockUntil(
              context,
              servers,
              { id: String(server.id), row: server },
              "has its backups off",
              relativeCall("enable_server_backup"),
            )
          : undefined,
      price: isBackup ? { items: [] } : await quotePrice(context, (list) => [snapshot(list)]),
      dangers: isBackup ? ["A server has seven backup slots, so this can push out the oldest backup."] : [],
      affects: [context.ref(servers.kind, String(server.id))],
    };
  },
  matches: (row, args) => String(row.created_from?.id) === args.id && row.type === (args.type ?? "snapshot"),
  whyNotReady: ({ status }) => (status === "available" ? undefined : `is ${status}`),
});

export const serverOperations = [
  ...standardReads(servers, "cloud servers with status, type and addresses", "vm vps machine instance"),
  read("get_server_metrics", "Show a server's raw CPU, disk or network samples", {
    of: servers,
    keywords: "load usage traffic graph",
  }),
  createServer,
  update(servers, {
    route: "update_server",
    summary: "Rename a server or replace its labels",
    assess: (row, { labels = row.labels }, context) => assessServerLabels(context, row.labels, labels),
  }),
  remove(servers, {
    route: "delete_server",
    summary: "Delete a cloud server with its disk and backups",
    keywords: "terminate vm machine",
    danger: "Deletes the server and everything on its disk.",
    losesData: true,
    assess: assessDeletion,
  }),
  changeProtection(servers, "change_server_protection"),
  changeType,
  rebuild,
  enableBackup,
  disableBackup,
  createImage,
];
