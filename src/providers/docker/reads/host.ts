import * as z from "zod";
import { defineRead } from "../../../provider-api/operation.ts";
import { readDiskUsage } from "../api/disk-usage.ts";
import { listEvents } from "../api/events.ts";
import { inspectImage } from "../api/images.ts";
import { inspectNetwork } from "../api/networks.ts";
import { readInfo } from "../api/system.ts";
import { inspectVolume } from "../api/volumes.ts";
import { eventRow } from "../resources/format.ts";
import { toFullRecord } from "../resources/full-record.ts";
import { diskUseRow, readHostFigures } from "../resources/host.ts";
import { images } from "../resources/images.ts";
import { networks } from "../resources/networks.ts";
import { volumes } from "../resources/volumes.ts";
import { listRows } from "./rows.ts";

const none = z.strictObject({});

export const hostReads = [
  defineRead({
    id: "docker.get_host",
    summary: "Get the Docker host's engine version, free memory and free disk space",
    keywords: "info podman",
    method: "GET",
    path: "/info",
    args: none,
    async run(context) {
      const info = await readInfo(context);
      return { name: info.Name, ...(await readHostFigures(context, info)) };
    },
  }),
  defineRead({
    id: "docker.get_disk_usage",
    summary: "Get the disk space that Docker uses, and how much of it is reclaimable",
    keywords: "df full",
    method: "GET",
    path: "/system/df",
    args: none,
    run: async (context) => (await readDiskUsage(context)).map(diskUseRow),
  }),
  defineRead({
    id: "docker.list_events",
    summary: "List the Docker engine's recent events, such as containers that died",
    keywords: "oom",
    method: "GET",
    path: "/events",
    args: z.strictObject({
      since: z.iso.datetime({ offset: true }).optional().describe("such as 2026-08-22T15:00:00Z"),
      type: z.enum(["container", "image", "volume", "network"]).optional(),
    }),
    async run(context, { since, type }) {
      const events = await listEvents(context, since ? new Date(since) : undefined, type && { type: [type] });
      return events.map(eventRow);
    },
  }),
  defineRead({
    id: "docker.list_volumes",
    summary: "List the Docker volumes, with how many containers use each",
    method: "GET",
    path: "/volumes",
    args: none,
    run: (context) => listRows(context, volumes),
  }),
  defineRead({
    id: "docker.get_volume",
    summary: "Inspect a Docker volume",
    method: "GET",
    path: "/volumes/{volume}",
    args: z.strictObject({ volume: z.string().meta({ kind: "docker_volume" }) }),
    run: (context, { volume }) => inspectVolume(context, volume),
  }),
  defineRead({
    id: "docker.list_images",
    summary: "List the Docker images on the host, with how many containers use each",
    keywords: "dangling",
    method: "GET",
    path: "/images/json",
    args: none,
    run: (context) => listRows(context, images),
  }),
  defineRead({
    id: "docker.get_image",
    summary: "Inspect a Docker image, by its id or a reference such as nginx:1.27",
    method: "GET",
    path: "/images/{image}/json",
    args: z.strictObject({ image: z.string().meta({ kind: "docker_image" }) }),
    run: async (context, { image }) => toFullRecord(await inspectImage(context, image)),
  }),
  defineRead({
    id: "docker.list_networks",
    summary: "List the Docker networks, with how many containers use each",
    method: "GET",
    path: "/networks",
    args: none,
    run: (context) => listRows(context, networks),
  }),
  defineRead({
    id: "docker.get_network",
    summary: "Inspect a Docker network and the containers on it",
    method: "GET",
    path: "/networks/{network}",
    args: z.strictObject({ network: z.string().meta({ kind: "docker_network" }) }),
    run: (context, { network }) => inspectNetwork(context, network),
  }),
];
