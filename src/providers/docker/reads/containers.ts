import * as z from "zod";
import { defineRead } from "../../../provider-api/operation.ts";
import { inspectContainer, listContainers } from "../api/containers.ts";
import { readLog } from "../api/logs.ts";
import { describeContainer, fullRecord } from "../resources/containers.ts";

const container = z.string().meta({ kind: "container" });

export const containerReads = [
  defineRead({
    id: "docker.list_containers",
    summary: "List the containers, running and stopped",
    method: "GET",
    path: "/containers/json",
    args: z.strictObject({}),
    run: async (context) =>
      (await listContainers(context))
        .map(describeContainer)
        .map(({ name, status, details }) => ({ name, status, ...details })),
  }),
  defineRead({
    id: "docker.get_container",
    summary: "Inspect a container",
    method: "GET",
    path: "/containers/{container}/json",
    args: z.strictObject({ container }),
    run: async (context, args) => fullRecord(await inspectContainer(context, args.container)),
  }),
  defineRead({
    id: "docker.get_container_logs",
    summary: "Read the output of a running or stopped container",
    method: "GET",
    path: "/containers/{container}/logs",
    untrusted: true,
    args: z.strictObject({ container, lines: z.int().min(1).max(10_000).default(100) }),
    run: async (context, args) => ({
      logs: await readLog(context, await inspectContainer(context, args.container), args.lines),
    }),
  }),
];
