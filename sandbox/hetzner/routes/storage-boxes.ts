import {
  actionRoute,
  deleteRoute,
  type Kind,
  type Plan,
  protectionRoute,
  readRoutes,
  rowOf,
  sets,
  uniqueName,
  updateRoute,
} from "../http/collection.ts";
import { historyRoutes } from "../http/history.ts";
import type { Input } from "../http/input.ts";
import { type Call, enqueue, get, post, type Route } from "../http/route.ts";
import { named } from "../model/catalogue.ts";
import { ApiError, invalid } from "../model/errors.ts";
import type { StorageBox } from "../model/rows.ts";
import { addStorageBox, BOX_ACCESS, boxStats } from "../model/storage-box.ts";
import { removeWhere } from "../model/table.ts";
import { locationOf, renderBoxType } from "./catalogue.ts";
import { PUBLIC_KEY } from "./ssh-keys.ts";

const PASSWORD_RULES = [
  /^[A-Za-z0-9ÄÖÜäöüß^°!§$%/()=?+#\-.,;:~*@{}_&]{12,128}$/,
  /[A-Z]/,
  /[a-z]/,
  /\d/,
  /[^A-Za-z0-9ÄÖÜäöüß]/,
];

export const boxes: Kind<StorageBox> = {
  path: "/storage_boxes",
  key: "storage_box",
  sort: ["id", "name", "created", "stats.size", "stats.size_filesystem"],
  sortedAs: (box) => ({ ...box, stats: { size: boxStats(box).size, size_filesystem: box.size_data } }),
  rows: ({ project }) => project.storage_boxes,
  find: ({ project, params }) => project.storage_boxes.find(({ id }) => String(id) === params.id),
  render(call, box) {
    const { id, name, labels, created, status, protection, access_settings, snapshot_plan, username } = box;
    const ready = status !== "initializing";
    return {
      id,
      name,
      labels,
      created,
      status,
      protection,
      access_settings,
      snapshot_plan,
      username: ready ? username : null,
      server: ready ? hostOf(username) : null,
      system: ready ? `${box.location.toUpperCase()}-BX${id % 1000}` : null,
      stats: boxStats(box),
      storage_box_type: renderBoxType(call, boxTypeOf(call, box)),
      location: locationOf(call, box.location),
    };
  },
};

export function hostOf(username: string): string {
  return `${username}.storage.example.net`;
}

export function boxTypeOf({ world }: Call, box: StorageBox) {
  return named(world.catalogue.storage_box_types, box.storage_box_type);
}

export function readPassword(body: Input): string {
  const isStrong = (text: string) => PASSWORD_RULES.every((rule) => rule.test(text));
  return body.matching("password", isStrong, "does not meet the password policy");
}

/** Flags that are left out keep their value. */
export function readAccess(input: Input, old: Record<string, boolean>): Record<string, boolean> {
  return Object.fromEntries(Object.entries(old).map(([flag, value]) => [flag, input.boolean(flag, value)]));
}

function create(call: Call): object {
  const { body, project, world } = call;
  const location = body.reference("location", world.catalogue.locations).name;
  if (!["fsn1", "hel1"].includes(location)) throw invalid("location", "has no Storage Boxes");
  if (!body.strings("ssh_keys", []).every((key) => PUBLIC_KEY.test(key))) {
    throw invalid("ssh_keys", "must be OpenSSH public keys");
  }
  const box = addStorageBox(call, {
    name: uniqueName(call, project.storage_boxes),
    location,
    storage_box_type: body.reference("storage_box_type", world.catalogue.storage_box_types).name,
    access_settings: readAccess(body.object("access_settings"), BOX_ACCESS),
    labels: body.labels(),
    status: "initializing",
    sim: { password: readPassword(body) },
  });
  const resources = [{ id: box.id, type: "storage_box" }];
  const created = enqueue(call, { command: "create", resources, ...sets(box, { status: "active" }) });
  return { storage_box: boxes.render(call, box), action: created };
}

function listFolders(call: Call): object {
  const { sim, subaccounts } = rowOf(boxes, call);
  const steps = (path: string) => path.split("/").filter((step) => step !== "" && step !== ".");
  const parent = steps(call.query("path")[0] ?? ".");
  const below = [...(sim.folders ?? []), ...subaccounts.map((account) => account.home_directory)]
    .map(steps)
    .filter((path) => parent.every((step, index) => path[index] === step));
  if (parent.length > 0 && below.length === 0) throw new ApiError("not_found", "folder not found");
  return { folders: [...new Set(below.flatMap((path) => path[parent.length] ?? []))].sort() };
}

function enablePlan(call: Call, box: StorageBox): Plan {
  const { body } = call;
  const plan = {
    max_snapshots: body.between("max_snapshots", 1, boxTypeOf(call, box).automatic_snapshot_limit),
    minute: body.between("minute", 0, 59),
    hour: body.between("hour", 0, 23),
    day_of_week: body.has("day_of_week") ? body.between("day_of_week", 1, 7) : null,
    day_of_month: body.has("day_of_month") ? body.between("day_of_month", 1, 31) : null,
  };
  return {
    done() {
      box.snapshot_plan = plan;
      const surplus = box.snapshots.filter((snapshot) => snapshot.is_automatic).slice(0, -plan.max_snapshots);
      removeWhere(box.snapshots, (snapshot) => surplus.includes(snapshot));
    },
  };
}

function action(name: string, plan: (call: Call, box: StorageBox) => Plan): Route {
  return actionRoute(boxes, name, name, plan);
}

export const storageBoxRoutes: Route[] = [
  ...readRoutes(boxes),
  ...historyRoutes(boxes),
  post("/storage_boxes", create),
  get("/storage_boxes/{id}/folders", listFolders),
  updateRoute(boxes),
  protectionRoute(boxes),
  deleteRoute(boxes, { command: "delete" }),
  action("change_type", ({ body, world }, box) => {
    const type = body.reference("storage_box_type", world.catalogue.storage_box_types);
    if (type.size < boxStats(box).size) throw invalid("storage_box_type", "is smaller than the space in use");
    return sets(box, { storage_box_type: type.name });
  }),
  action("reset_password", ({ body }, box) => sets(box.sim, { password: readPassword(body) })),
  action("update_access_settings", ({ body }, box) =>
    sets(box, { access_settings: readAccess(body, box.access_settings) }),
  ),
  action("enable_snapshot_plan", enablePlan),
  action("disable_snapshot_plan", (_, box) => sets(box, { snapshot_plan: null })),
  action("rollback_snapshot", ({ body }, box) => {
    const snapshot = body.reference("snapshot", box.snapshots);
    // Newer snapshots are lost with the data.
    const snapshots = box.snapshots.slice(0, box.snapshots.indexOf(snapshot) + 1);
    return sets(box, { snapshots, size_data: snapshot.stats.size_filesystem });
  }),
];
