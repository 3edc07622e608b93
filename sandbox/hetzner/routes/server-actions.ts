import { actionRoute, type Plan, sets } from "../http/collection.ts";
import type { Call, Route } from "../http/route.ts";
import { addImage } from "../model/builders.ts";
import { named } from "../model/catalogue.ts";
import { ApiError, byId, invalid } from "../model/errors.ts";
import { planAttachment } from "../model/private-net.ts";
import type { Image, Server } from "../model/rows.ts";
import { assertRoomIn, assertStopped, boot, eraseBackups, primaryIpOf } from "../model/server.ts";
import { removeWhere } from "../model/table.ts";
import { attachmentOf, planAttach, planDetach } from "./attachments.ts";
import { planPointer } from "./pointers.ts";
import { assertOrderable, readImage, readUserData } from "./server-create.ts";
import { passingThrough, servers } from "./servers.ts";

const BACKUP_SLOTS = 7;
const RESCUE_MS = 3_600_000;

function action(name: string, command: string, plan: (call: Call, server: Server) => Plan): Route {
  return actionRoute(servers, name, command, plan);
}

function typeOf({ world }: Call, server: Server) {
  return named(world.catalogue.server_types, server.server_type);
}

/** The Action only delivers the signal. The guest acts on it later, or never. */
function signal({ world }: Call, server: Server, react: () => void): Plan {
  return {
    done: () =>
      world.jobs.after(world.settings.actionMs, () => {
        if (server.status === "running" && !server.sim.ignoresShutdown) react();
      }),
  };
}

function changeType(call: Call, server: Server): Plan {
  const type = call.body.reference("server_type", call.world.catalogue.server_types);
  const upgradeDisk = call.body.boolean("upgrade_disk");
  assertStopped(server);
  if (type.disk < server.primary_disk_size || type.architecture !== typeOf(call, server).architecture) {
    throw new ApiError("invalid_server_type", "the type has too small a disk or another architecture");
  }
  assertOrderable(call, type, server.location);
  return {
    ...passingThrough(server, "migrating"),
    done() {
      server.server_type = type.name;
      if (upgradeDisk) server.primary_disk_size = type.disk;
      boot(server);
    },
  };
}

function rebuild(call: Call, server: Server): Plan {
  if (server.protection.rebuild) throw new ApiError("protected", "the server is protected");
  const image = readImage(call, typeOf(call, server), server.primary_disk_size);
  const userData = readUserData(call.body) || server.sim.userData;
  const rootPassword = server.sim.sshKeys?.length ? null : call.world.random.secret(20);
  return {
    ...passingThrough(server, "rebuilding", { root_password: rootPassword }),
    done() {
      server.image = image.id;
      Object.assign(server.sim, { rootPassword, userData });
      boot(server);
    },
  };
}

function createImage(call: Call, server: Server): Plan {
  const { body, project } = call;
  const type = body.oneOf("type", ["snapshot", "backup"], "snapshot");
  if (type === "backup" && !server.backup_window) throw invalid("type", "backups are not enabled");
  const image = addImage(call, {
    type,
    status: "creating",
    description: body.string("description", `${type} of ${server.name}`),
    labels: body.labels(),
    image_size: null,
    disk_size: server.primary_disk_size,
    created_from: { id: server.id, name: server.name },
    bound_to: type === "backup" ? server.id : null,
    architecture: typeOf(call, server).architecture,
  });
  const drop = (images: Image[]) => removeWhere(project.images, (other) => images.includes(other));
  return {
    also: [{ id: image.id, type: "image" }],
    started: () => ({ image }),
    failed: () => drop([image]),
    done() {
      Object.assign(image, { status: "available", image_size: server.primary_disk_size / 16 });
      drop(project.images.filter((other) => other.bound_to === server.id).slice(0, -BACKUP_SLOTS));
    },
  };
}

function enableRescue({ body, project, world }: Call, server: Server): Plan {
  body.oneOf("type", ["linux64"], "linux64");
  body.references("ssh_keys", project.ssh_keys);
  return {
    started: () => ({ root_password: world.random.secret(20) }),
    done() {
      server.rescue_enabled = true;
      // Not a timed job, which `settle` would run at once.
      const lapses = world.jobs.now + RESCUE_MS;
      const { boots } = server.sim;
      world.jobs.when(
        () => world.jobs.now >= lapses,
        () => {
          if (server.sim.boots === boots) server.rescue_enabled = false;
        },
      );
    },
  };
}

export const serverActionRoutes: Route[] = [
  action("poweron", "start_server", (_, server) =>
    server.status === "running" ? {} : { ...passingThrough(server, "starting"), done: () => boot(server) },
  ),
  action("poweroff", "stop_server", (_, server) =>
    server.status === "off"
      ? {}
      : { ...passingThrough(server, "stopping"), ...sets(server, { status: "off" }) },
  ),
  action("reset", "reset_server", (_, server) => ({ done: () => boot(server) })),
  action("reboot", "reboot_server", (call, server) => signal(call, server, () => boot(server))),
  action("shutdown", "shutdown_server", (call, server) =>
    signal(call, server, () => {
      server.status = "off";
    }),
  ),
  action("change_type", "change_server_type", changeType),
  action("rebuild", "rebuild_server", rebuild),
  action("create_image", "create_image", createImage),
  action("enable_rescue", "enable_rescue", enableRescue),
  action("disable_rescue", "disable_rescue", (_, server) => sets(server, { rescue_enabled: false })),
  action("enable_backup", "enable_backup", (_, server) => sets(server, { backup_window: "22-02" })),
  action("disable_backup", "disable_backup", (call, server) => ({
    done() {
      server.backup_window = null;
      eraseBackups(call, server);
    },
  })),
  action("reset_password", "reset_password", ({ world }, server) => {
    if (server.status !== "running") throw new ApiError("service_error", "the server must be running");
    const rootPassword = world.random.secret(20);
    return { ...sets(server.sim, { rootPassword }), started: () => ({ root_password: rootPassword }) };
  }),
  action("request_console", "request_console", ({ world: { random } }, server) => ({
    started: () => ({
      wss_url: `wss://console.example.net/?server_id=${server.id}&token=${random.hex(32)}`,
      password: random.secret(30),
    }),
  })),
  action("attach_iso", "attach_iso", (call, server) => {
    const iso = call.body.reference("iso", call.world.catalogue.isos);
    if (iso.architecture && iso.architecture !== typeOf(call, server).architecture) {
      throw invalid("iso", "has another architecture than the server");
    }
    return sets(server, { iso: iso.id });
  }),
  action("detach_iso", "detach_iso", (_, server) => sets(server, { iso: null })),
  action("change_protection", "change_protection", ({ body }, server) => {
    const protection = {
      delete: body.boolean("delete", server.protection.delete),
      rebuild: body.boolean("rebuild", server.protection.rebuild),
    };
    if (protection.delete !== protection.rebuild)
      throw invalid("rebuild", "must have the same value as delete");
    return sets(server, { protection });
  }),
  action("change_dns_ptr", "change_dns_ptr", (call, server) =>
    planPointer(call, [primaryIpOf(call, server, "ipv4"), primaryIpOf(call, server, "ipv6")]),
  ),
  action("attach_to_network", "attach_to_network", (call, server) => planAttach(call, server, "server")),
  action("detach_from_network", "detach_from_network", planDetach),
  action("change_alias_ips", "change_alias_ips", (call, server) => {
    const { network, link } = attachmentOf(call, server);
    const wish = { ip: link.ip, alias_ips: call.body.strings("alias_ips") };
    return sets(link, planAttachment(call, network, server.location, wish, link));
  }),
  action("add_to_placement_group", "add_to_placement_group", (call, server) => {
    const group = byId(
      call.project.placement_groups,
      call.body.integer("placement_group"),
      "placement_group",
    );
    assertStopped(server);
    if (server.placement_group) throw new ApiError("already_in_placement_group", "the server is in a group");
    assertRoomIn(call, group);
    return sets(server, { placement_group: group.id });
  }),
  action("remove_from_placement_group", "remove_from_placement_group", (_, server) =>
    sets(server, { placement_group: null }),
  ),
];
