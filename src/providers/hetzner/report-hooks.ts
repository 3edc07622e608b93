import { counted } from "../../core/counted.ts";
import { isJsonObject } from "../../core/result.ts";
import { callTo, controlCall, writeCall } from "../../provider-api/call.ts";
import type { Context } from "../../provider-api/context.ts";
import type { BackupState, PriceList, ReportHooks } from "../../provider-api/report-hooks.ts";
import type { Resource } from "../../provider-api/resource.ts";
import { ageOf, DAY_MS, describeAge, judgeBackups } from "../../provider-kit/backups.ts";
import { type Line, Pricing } from "./api/price-list.ts";
import { readCapacity } from "./resources/server-capacity.ts";

const OLD_SNAPSHOT_MS = 30 * DAY_MS;

export async function readPriceList(context: Context, resources: Resource[]): Promise<PriceList> {
  const list = await Pricing.read(
    context,
    resources.some(({ kind }) => kind === "storage_box"),
  );
  return { currency: list.currency, of: (resource) => linesOf(list, resource) };
}

function linesOf(list: Pricing, { kind, details }: Resource): Line[] {
  const [type, location] = [String(details.type), String(details.location)];
  switch (kind) {
    case "server": {
      const server = list.line(kind, type, location);
      return details.backups ? [server, list.backupsOf(server)] : [server];
    }
    case "primary_ip":
    case "floating_ip":
    case "load_balancer":
    case "storage_box":
      return [list.line(kind, type, location)];
    case "volume":
      return [list.gigabytes(kind, Number(details.size_gb), "volume")];
    case "image":
      // A server's backups are billed as a percentage of the server's price.
      if (type !== "snapshot") return [];
      if (typeof details.size_gb !== "number")
        return ["The snapshot's size is not known until it is complete."];
      return [list.gigabytes(kind, details.size_gb, "snapshot")];
    default:
      return [];
  }
}

/** Lists the backups and snapshots of `owner`. */
async function listBackups(context: Context, kind: string, owner: Resource): Promise<Resource[]> {
  const isOwn = ({ links }: Resource) =>
    links.some((link) => link.kind === owner.kind && link.id === owner.id);
  return (await context.list(kind)).filter(isOwn);
}

function timesOf(backups: Resource[]): unknown[] {
  return backups.map(({ details }) => details.created);
}

async function readServerBackups(context: Context, server: Resource): Promise<BackupState> {
  const ref = context.ref(server.kind, server.id);
  const images = await listBackups(context, "image", server);
  const snapshots = (await context.list("image")).filter(
    ({ status, details }) =>
      details.type === "snapshot" && status === "available" && String(details.taken_from_id) === server.id,
  );
  const place = { kept: "at Hetzner, without attached volumes", isOffMachine: true };
  const schedules = [
    { frequency: "daily", retention: "7 backups", ...place, times: timesOf(images) },
    { frequency: "snapshots on request", retention: "until deleted", ...place, times: timesOf(snapshots) },
  ];
  if (!server.details.backups) {
    const fix = writeCall(callTo("hetzner.enable_server_backup", { id: ref }));
    return { state: "none", detail: "Daily backups are off.", fix, schedules };
  }
  // The `backup` action of `control` would take a snapshot instead.
  const fix = writeCall(callTo("hetzner.create_server_image", { id: ref, type: "backup" }));
  return { ...judgeBackups(timesOf(images), DAY_MS, fix), schedules };
}

async function readBoxBackups(context: Context, box: Resource): Promise<BackupState> {
  const plan = box.details.snapshot_plan;
  if (!isJsonObject(plan)) {
    const fix = { tool: "search_operations", args: { query: "hetzner.enable_storage_box_snapshot_plan" } };
    return { state: "none", detail: "The Storage Box has no snapshot plan.", fix };
  }
  const weekly = plan.day_of_week ? 7 : 1;
  const days = plan.day_of_month ? 31 : weekly;
  const times = timesOf(await listBackups(context, "storage_box_snapshot", box));
  const schedule = {
    frequency: { 1: "daily", 7: "weekly", 31: "monthly" }[days],
    retention: counted(Number(plan.max_snapshots), "snapshot"),
    kept: "on the Storage Box",
    isOffMachine: false,
    times,
  };
  const fix = controlCall(context.ref(box.kind, box.id), "backup");
  return { ...judgeBackups(times, days * DAY_MS, fix), schedules: [schedule] };
}

function describeOldSnapshot({ details }: Resource): string | undefined {
  const age = ageOf(details.created);
  return details.type === "snapshot" && age > OLD_SNAPSHOT_MS
    ? `snapshot, ${describeAge(age)} old`
    : undefined;
}

const idleIfUnlinked =
  (why: string) =>
  ({ links }: Resource) =>
    links.length === 0 ? why : undefined;

export const reportHooks: Record<string, ReportHooks> = {
  server: {
    idle: ({ status }) => (status === "off" ? "off, and still billed" : undefined),
    removal: "hetzner.delete_server",
    backups: { operation: "hetzner.list_images", read: readServerBackups },
    capacity: readCapacity,
  },
  volume: {
    idle: idleIfUnlinked("attached to no server"),
    removal: "hetzner.delete_volume",
    backups: {
      operation: "hetzner.list_volumes",
      read: async () => ({ state: "none", detail: "Hetzner's backups and snapshots leave volumes out." }),
    },
  },
  primary_ip: {
    idle: idleIfUnlinked("assigned to no server"),
    removal: "hetzner.delete_primary_ip",
    deletedWithOwner: ({ details }) => details.auto_delete === true,
  },
  floating_ip: { idle: idleIfUnlinked("assigned to no server"), removal: "hetzner.delete_floating_ip" },
  image: { idle: describeOldSnapshot, removal: "hetzner.delete_image" },
  load_balancer: {
    idle: ({ wiring }) =>
      wiring?.forwards?.some(({ targets }) => targets.length > 0) ? undefined : "forwards nothing",
    removal: "hetzner.delete_load_balancer",
  },
  certificate: { idle: idleIfUnlinked("used by no load balancer"), removal: "hetzner.delete_certificate" },
  rrset: { removal: "hetzner.remove_zone_rrset_records" },
  storage_box: { backups: { operation: "hetzner.list_storage_box_snapshots", read: readBoxBackups } },
};
