import * as z from "zod";
import { defineRead, type Operation } from "../../../provider-api/operation.ts";
import type { Log } from "../../../provider-api/resource.ts";
import { readDeployment } from "../api/deployments.ts";
import { idArgument } from "../api/ids.ts";
import { routeOf, WORKLOAD_KINDS, type WorkloadKind } from "../api/workloads.ts";
import { readBuildLog } from "./build.ts";
import { MAX_LINES, readRuntimeLog } from "./runtime.ts";

const DEFAULT_LINES = 100;
const lines = z.int().min(1).max(MAX_LINES).optional();

function tailOf({ text, note }: Log, count = DEFAULT_LINES) {
  return { lines: text.trimEnd().split("\n").slice(-count), note };
}

function runtimeLogOperation(kind: WorkloadKind): Operation {
  const common = z.strictObject({ uuid: idArgument(kind), lines });
  const withContainer = common.extend({
    sub_service_name: z.string().optional().describe("The container, by its name in the compose file"),
  });
  return defineRead<z.infer<typeof withContainer>>({
    id: `coolify.get_${kind}_logs`,
    summary: `Get the latest output of a running ${kind}`,
    keywords: "runtime container stdout tail",
    method: "GET",
    path: routeOf(kind, "/logs"),
    untrusted: true,
    args: kind === "service" ? withContainer : common,
    async run(context, args) {
      const query = { container: args.sub_service_name, lines: args.lines ?? DEFAULT_LINES };
      return tailOf(await readRuntimeLog(context, kind, args.uuid, query), args.lines);
    },
  });
}

const getDeploymentLogs = defineRead({
  id: "coolify.get_deployment_logs",
  summary: "Get the build log of a deployment",
  method: "GET",
  path: "/deployments/{uuid}",
  untrusted: true,
  args: z.strictObject({ uuid: idArgument("deployment"), lines }),
  run: async (context, args) =>
    tailOf(await readBuildLog(context, await readDeployment(context, args.uuid)), args.lines),
});

export const logOperations = [...WORKLOAD_KINDS.map(runtimeLogOperation), getDeploymentLogs];
