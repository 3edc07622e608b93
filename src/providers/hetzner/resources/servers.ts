import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { imageIn } from "../api/given-ids.ts";
import { exchange, type Line, locationName, type Pricing, quote } from "../api/price-list.ts";
import { idOf, readRow } from "../api/resource-type.ts";
import { create } from "../builders/create.ts";
import type { Assessment } from "../builders/definition.ts";
import { edit } from "../builders/edit.ts";
import { clearedBy, ifProtected } from "../builders/obstacles.ts";
import { remove } from "../builders/remove.ts";
import { changeProtection, update } from "../builders/shared.ts";
import { familyReads, read } from "../reads.ts";
import { assessNewServer, labelsArgument } from "../relabelling.ts";
import { images } from "./images.ts";
import { fateOfAddresses, ifAnyAssigned } from "./primary-ip-row.ts";
import { type Server, servers } from "./server-row.ts";
import { bootDangers, serverName, unlessServerIs, unlessTypeFits } from "./server-state.ts";
import { ifAnyAttached } from "./volumes.ts";

const USER_DATA_DANGER = "Runs the caller's user_data as root.";
const PASSWORD_DANGER = "Without ssh_keys, root can log in over SSH with a password.";
const NEW_PASSWORD = "if root has no SSH key, get another with hetzner.reset_server_password";

const publicNet = z
  .object({ enable_ipv4: z.boolean().default(true), ipv4: z.int().nullish(), ipv6: z.int().nullish() })
  .prefault({});
const ids = z.array(z.string()).default([]);
const user_data = z.string().meta({ secret: true, script: true }).optional();

/** Names, refs or ids, or Hetzner's own form. */
const firewallList = z.array(z.union([idOf("firewall"), z.strictObject({ firewall: z.int() })]));

const createServer = create(servers, {
  route: "create_server",
  summary: "Order a cloud server",
  keywords: "new buy rent provision launch vm vps machine instance",
  billed: true,
  args: {
    set: {
      user_data,
      labels: labelsArgument.optional(),
      ssh_keys: z.array(idOf("ssh_key")).optional(),
      networks: z.array(idOf("network")).optional(),
      volumes: z.array(idOf("volume")).optional(),
      placement_group: idOf("placement_group").optional(),
      firewalls: firewallList.optional(),
    },
  },
  async plan(args, context) {
    const location = await locationName(context, args.location);
    const { enable_ipv4, ipv4, ipv6 } = publicNet.parse(args.public_net);
    const selected = await assessNewServer(context, labelsArgument.default({}).parse(args.labels));
    const firewalls = firewallList.optional().parse(args.firewalls);
    return {
      ...selected,
      title: `create server "${args.name}" (${args.server_type}, ${args.image}${location ? `, ${location}` : ""})`,
      price: await quote(context, (list) => [
        list.line("server", String(args.server_type), location),
        ...(enable_ipv4 && !ipv4 ? [list.line("primary_ip", "ipv4", location)] : []),
      ]),
      obstacle:
        (await ifAnyAssigned(context, [ipv4, ipv6])) ??
        (await ifAnyAttached(context, ids.parse(args.volumes))),
      dangers: [
        ...(args.user_data ? [USER_DATA_DANGER] : []),
        ...(ids.parse(args.ssh_keys).length > 0 ? [] : [PASSWORD_DANGER]),
        ...(selected.dangers ?? []),
      ],
      body: {
        image: imageIn(context, args.image),
        firewalls: firewalls?.map((each) => (typeof each === "string" ? { firewall: Number(each) } : each)),
      },
    };
  },
  lostPassword: ({ ssh_keys }) => (Array.isArray(ssh_keys) && ssh_keys.length > 0 ? undefined : NEW_PASSWORD),
  awaiting({ status }, { start_after_create }) {
    const wanted = start_after_create === false ? "off" : "running";
    return status === wanted ? undefined : `is ${status}, not ${wanted}`;
  },
});

/** What goes with a server, and what stays on the bill without it. */
async function assessDeletion(server: Server, context: Context): Promise<Assessment> {
  const addresses = await fateOfAddresses(context, servers, server);
  const kept = [
    ...server.volumes.map((id) => context.ref("volume", String(id))),
    ...server.public_net.floating_ips.map((id) => context.ref("floating_ip", String(id))),
    ...addresses.kept.filter(({ row }) => row.type === "ipv4").map(({ id }) => context.ref("primary_ip", id)),
  ];
  return {
    interrupts: true,
    dangers: [
      ...(server.backup_window ? ["Its backups are deleted with it; snapshots stay."] : []),
      ...addresses.givenUp.map(({ row }) => `Its address ${row.ip} is given up.`),
    ],
    warnings: kept.length > 0 ? [`These stay, and are still billed: ${kept.join(", ")}.`] : [],
  };
}

export function serverLines(list: Pricing, server: Server, type = server.server_type.name): Line[] {
  const line = list.line("server", type, server.location.name);
  return server.backup_window ? [line, list.backupsOf(line)] : [line];
}

/** Hetzner takes a name or an id, so the view shows whichever was asked with. */
export function asAsked(
  asked: unknown,
  thing: { id: number; name?: string | null } | null | undefined,
): string | null {
  if (!thing) return null;
  return /^\d+$/.test(String(asked)) ? String(thing.id) : (thing.name ?? String(thing.id));
}

const changeType = edit(servers, {
  route: "change_server_type",
  summary: "Move a stopped server to another type",
  keywords: "resize rescale upgrade downgrade bigger smaller cpu ram memory",
  billed: true,
  view: (row, args) => ({ server_type: asAsked(args.server_type, row.server_type), status: row.status }),
  plan: async (row, { server_type, upgrade_disk }, context) => ({
    title: `change % to the type ${server_type}${upgrade_disk ? ", growing its disk for good" : ""}`,
    wanted: { server_type },
    sideEffects: { status: "running" },
    obstacle: (await unlessTypeFits(row, server_type, context)) ?? unlessServerIs("off", row, context),
    dangers: bootDangers(row),
    price: await quote(context, (list) =>
      exchange(serverLines(list, row), serverLines(list, row, String(server_type))),
    ),
    inverse: [
      ["shutdown_server"],
      ["change_server_type", { server_type: row.server_type.name, upgrade_disk: false }],
      // It was off, and Hetzner starts it after every change of type.
      ["shutdown_server"],
    ],
    irreversible: upgrade_disk ? "A grown disk does not fit the earlier type." : undefined,
  }),
});

const rebuild = edit(servers, {
  route: "rebuild_server",
  summary: "Wipe a server's disk and install an image or snapshot on it",
  keywords: "reinstall restore reimage",
  danger: "Erases everything on the server's disk.",
  command: "rebuild_server",
  args: { set: { user_data } },
  lostPassword: () => NEW_PASSWORD,
  plan: (row, { image, user_data }, context, id) => ({
    title: `erase % and install ${image}`,
    body: { image: imageIn(context, image) },
    also: { image },
    basis: row.image?.id,
    obstacle: ifProtected(context, servers, { id, row }),
    losesData: true,
    interrupts: true,
    dangers: user_data ? [USER_DATA_DANGER] : [],
  }),
});

const hasBackups = (row: Server): JsonObject => ({ backups: Boolean(row.backup_window) });

const enableBackup = edit(servers, {
  route: "enable_server_backup",
  summary: "Turn on a server's daily backups",
  keywords: "automatic nightly",
  billed: true,
  view: hasBackups,
  plan: async (row, _, context) => ({
    title: "turn on backups of %",
    wanted: { backups: true },
    price: await quote(context, (list) => [
      list.backupsOf(list.line("server", row.server_type.name, row.location.name)),
    ]),
    inverse: [["disable_server_backup"]],
  }),
});

const disableBackup = edit(servers, {
  route: "disable_server_backup",
  summary: "Turn off a server's daily backups and delete those it has",
  danger: "Deletes all of the server's backups at once.",
  view: hasBackups,
  plan: () => ({
    title: "turn off and delete the backups of %",
    wanted: { backups: false },
    losesData: true,
    irreversible: "The deleted backups cannot be brought back.",
  }),
});

const createImage = create(images, {
  route: "create_server_image",
  from: servers,
  summary: "Take a snapshot or a backup of a server's disk",
  keywords: "save copy clone now",
  billed: true,
  args: { set: { labels: labelsArgument.optional() } },
  async plan(args, context) {
    const server = await readRow(context, servers, String(args.id));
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
          ? clearedBy(context, servers, { id: String(server.id), row: server }, "has its backups off", [
              "enable_server_backup",
            ])
          : undefined,
      price: isBackup ? { items: [] } : await quote(context, (list) => [snapshot(list)]),
      dangers: isBackup ? ["A server has seven backup slots, so this can push out the oldest backup."] : [],
      affects: [context.ref(servers.kind, String(server.id))],
    };
  },
  isOurs: (row, args) => String(row.created_from?.id) === args.id && row.type === (args.type ?? "snapshot"),
  awaiting: ({ status }) => (status === "available" ? undefined : `is ${status}`),
});

export const serverOperations = [
  ...familyReads(servers, "cloud servers with status, type and addresses", "vm vps machine instance"),
  read("get_server_metrics", "Show a server's raw CPU, disk or network samples", {
    of: servers,
    keywords: "load usage traffic graph",
  }),
  createServer,
  update(servers, { summary: "Rename a server or replace its labels" }),
  remove(servers, {
    summary: "Delete a cloud server with its disk and backups",
    keywords: "terminate vm machine",
    danger: "Deletes the server and everything on its disk.",
    losesData: true,
    assess: assessDeletion,
  }),
  changeProtection(servers),
  changeType,
  rebuild,
  enableBackup,
  disableBackup,
  createImage,
];
