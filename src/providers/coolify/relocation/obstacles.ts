import { Problem } from "../../../core/problem.ts";
import { callTo, controlCall, type OperationId, writeCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { countAdditionalServers } from "../api/containers.ts";
import { COMMIT, isLive } from "../api/deployments.ts";
import type { Server } from "../api/servers.ts";
import { imageOf, isBuiltFromGit, isOnSwarm, serverOf, type Workload } from "../api/workloads.ts";
import { readHistoryToLastRun } from "../deployments/keep-commit.ts";
import { lastFinished, versionOf } from "../deployments/version.ts";
import { takeSnapshot } from "../lifecycle/transition.ts";

const READS: OperationId[] = [
  "coolify.get_application",
  "coolify.get_server",
  "coolify.list_application_deployments",
  "coolify.list_application_storages",
  "coolify.list_application_tags",
  "coolify.list_application_tasks",
  "coolify.list_application_variables",
];

export function requireReads({ permits, connection }: Context): void {
  const denied = READS.find((operation) => !permits(operation));
  if (!denied) return;
  throw new Problem(
    "capability",
    `A move needs ${denied}, which the allow and deny lists do not permit on "${connection.name}".`,
  );
}

/** Refuses an application that a clone on one other server cannot stand in for. */
export async function requireMovable(context: Context, row: Workload): Promise<void> {
  const { name, uuid } = row;
  const refuse = (why: string) => new Problem("unsupported", `"${name}" cannot be moved: ${why}`);
  if (row.build_pack === "dockercompose") {
    throw refuse(
      "it runs a compose file, whose volumes and domains Coolify's clone does not keep. Copy it with coolify.clone_application, and move each domain with expose.",
    );
  }
  if (isOnSwarm(row)) throw refuse("it runs on a Swarm, which places its containers itself.");
  if (countAdditionalServers(row) > 0)
    throw refuse(
      "it runs on several servers. Take it off the others with coolify.remove_application_destination first.",
    );
  const bound = /(?:^|,)\s*(?!0\.0\.0\.0)([\d.]+|\[.*?\]):\d+:\d+/.exec(row.ports_mappings ?? "")?.[1];
  if (bound)
    throw refuse(
      `it publishes a port only on ${bound} of its present server. Take the address out of ports_mappings first.`,
    );
  if (row.custom_labels === undefined) {
    throw new Problem(
      "permission_denied",
      `A move must read the variables and proxy labels of "${name}". Use a token with read:sensitive.`,
    );
  }
  const { state } = await takeSnapshot(context, "application", uuid, row);
  if (state === "running") return;
  throw new Problem("conflict", `"${name}" is ${state}, so a move could not be checked. Start it first.`, {
    next: [controlCall(context.ref("application", uuid), "start")],
  });
}

export function requireReady({ ref }: Context, row: Workload, server: Server): void {
  const { name, settings, proxy } = server;
  const uuid = ref("coolify_server", server.uuid);
  if (server.uuid === serverOf(row)?.uuid)
    throw new Problem("conflict", `"${row.name}" is on ${name} already. Pass another server as "to".`);
  if (settings.is_build_server)
    throw new Problem("conflict", `${name} is a build server, which runs no applications. Choose another.`);
  if (!settings.is_reachable || !settings.is_usable) {
    throw new Problem("conflict", `Coolify cannot use ${name}. Validate it first.`, {
      next: [writeCall(callTo("coolify.validate_server", { uuid }))],
    });
  }
  const lacksProxy = proxy?.type?.toUpperCase() === "NONE" || (proxy?.status ?? "running") !== "running";
  if (row.fqdn && lacksProxy) {
    throw new Problem(
      "conflict",
      `No proxy runs on ${name}, so no domain would answer there. Start it first.`,
      {
        next: [writeCall(callTo("coolify.restart_server_proxy", { uuid }))],
      },
    );
  }
}

/** The commit that runs. Undefined if the settings alone decide the version, as an image's tag does. */
export async function readRunningCommit(context: Context, row: Workload): Promise<string | undefined> {
  const { recent } = await readHistoryToLastRun(context, row.uuid);
  if (recent.some(isLive))
    throw new Problem("conflict", `A deployment of "${row.name}" is under way. Wait for it, or cancel it.`);
  const image = imageOf(row);
  const version = versionOf(lastFinished(recent), { image });
  if (image && version && version !== image.tag) {
    throw new Problem(
      "conflict",
      `"${row.name}" runs the tag ${version} and is set to ${image.tag}, so a move would release another version. Deploy it first, or set the tag back.`,
    );
  }
  return isBuiltFromGit(row) && version && COMMIT.test(version) ? version : undefined;
}
