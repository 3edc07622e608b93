import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { defineRead } from "../../../provider-api/operation.ts";
import { inspectContainer } from "../api/containers.ts";
import { readMetrics } from "../resources/container-activity.ts";
import { containers } from "../resources/containers.ts";
import { toFullRecord } from "../resources/full-record.ts";
import { readContainerLog } from "../resources/logs.ts";
import { projects } from "../resources/projects.ts";
import { listRows } from "./rows.ts";

const container = z.string().meta({ kind: "container" });

export const containerReads = [
  defineRead({
    id: "docker.list_containers",
    summary: "List all containers, running or not, with their health, image and published ports",
    keywords: "ps podman",
    method: "GET",
    path: "/containers/json",
    args: z.strictObject({}),
    run: (context) => listRows(context, containers),
  }),
  defineRead({
    id: "docker.get_container",
    summary: "Inspect a container: its exit code, restarts, health check, mounts and limits",
    keywords: "oom killed crashed",
    method: "GET",
    path: "/containers/{container}/json",
    args: z.strictObject({ container }),
    run: async (context, args) => toFullRecord((await inspectContainer(context, args.container)).record),
  }),
  defineRead({
    id: "docker.get_container_logs",
    summary: "Get the latest output of a container, also after it has exited",
    keywords: "stdout stderr tail crashed",
    method: "GET",
    path: "/containers/{container}/logs",
    untrusted: true,
    args: z.strictObject({ container, lines: z.int().min(1).max(10_000).optional() }),
    async run(context, { container, lines = 100 }) {
      const { text, note } = await readContainerLog(context, container, { lines });
      // Masked as one text, since a secret may span lines.
      const masked = context.redactor.output(stripVTControlCharacters(text)).trimEnd();
      return { lines: masked === "" ? [] : masked.split(/\r?\n/), note };
    },
  }),
  defineRead({
    id: "docker.get_container_stats",
    summary: "Measure the CPU, memory and network use of a running container",
    keywords: "metrics ram",
    method: "GET",
    path: "/containers/{container}/stats",
    args: z.strictObject({ container }),
    run: (context, args) => readMetrics(context, args.container),
  }),
  defineRead({
    id: "docker.list_compose_projects",
    summary: "List the compose projects, with how many of their containers run",
    keywords: "stacks",
    method: "GET",
    path: "/containers/json",
    args: z.strictObject({}),
    run: (context) => listRows(context, projects),
  }),
];
