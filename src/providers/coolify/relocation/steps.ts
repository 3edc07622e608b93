import { listSome } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import { type Call, callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Relocation, WantedRelocation } from "../../../provider-api/relocation.ts";
import type { SequenceCall } from "../../../provider-api/sequence.ts";
import { unusedName } from "../../../provider-kit/unused-name.ts";
import { addressesIn } from "../api/domains.ts";
import { readServer } from "../api/servers.ts";
import { readTags } from "../api/tags.ts";
import { readVariables, type VariableRow } from "../api/variables.ts";
import { requireVersion } from "../api/version.ts";
import {
  imageOf,
  isBuiltFromGit,
  listWorkloads,
  readWorkload,
  serverOf,
  type Workload,
} from "../api/workloads.ts";
import { dropEmpty } from "../builders/definition.ts";
import { listRows } from "../builders/resource-type.ts";
import { shortCommit } from "../deployments/version.ts";
import { taskType } from "../tasks/resource-type.ts";
import { readMounts } from "./mounts.ts";
import { requireNoLocalTies } from "./neighbours.ts";
import { readRunningCommit, requireMovable, requireReads, requireReady } from "./obstacles.ts";

/** Stands for the copy's id until it has one. */
const COPY = "(the copy)";
/** With these on, a push or a pull request would start the original again. */
const TRIGGERS = ["is_auto_deploy_enabled", "is_preview_deployments_enabled"];

function onCopy(title: string, call: Call, argument = "uuid"): SequenceCall {
  const takes: SequenceCall["takes"] = [{ from: "copy", into: [argument] }];
  return { ...call, takes, foreseen: { title, coversDangers: true }, within: true };
}

/** Coolify's API cannot change an application's server, and its `migrate` route only exists in development builds. */
export async function relocateApplication(
  context: Context,
  uuid: string,
  wanted: WantedRelocation,
): Promise<Relocation> {
  requireReads(context);
  await requireVersion(context, "4.3.0", "moving an application");
  const [row, server] = await Promise.all([
    readWorkload(context, "application", uuid),
    readServer(context, wanted.server),
  ]);
  requireReady(context, row, server);
  await requireMovable(context, row);
  const variables = (await readVariables(context, "application", uuid)).filter(
    ({ is_preview }) => !is_preview,
  );
  await requireNoLocalTies(context, row, variables, server);
  const { volumes, dangers } = await readMounts(context, row, wanted.leave);
  const commit = await readRunningCommit(context, row);
  const tasks = await readEnabledTasks(context, row);

  const taken = (await listWorkloads(context, "application")).map(({ name }) => name);
  const [name, oldName] = [unusedName(`${row.name}-new`, taken), unusedName(`${row.name}-old`, taken)];
  const clone = callTo("coolify.clone_application", { uuid, name, destination_uuid: server.uuid });
  const routes = callTo("coolify.copy_application_routes", { uuid: COPY, from: uuid });
  const deploy = `deploy application ${name}`;
  return {
    sites: addressesIn(row.fqdn).map(({ host, path, secure }) => ({ domain: host, path, plain: !secure })),
    volumes: volumes.map((volume) => ({ ...volume, mount: (name) => mountCall(volume.mountPath, name) })),
    copy: [
      { ...clone, name: "copy", builtOn: "used", sole: { kind: "application", name } },
      onCopy(`give ${name} the domains and proxy labels of ${row.name}`, routes),
      ...tasks.map((task) => switchOnCopy(task, false)),
    ],
    start:
      commit && commit !== row.git_commit_sha
        ? onCopy(
            `${deploy} at ${shortCommit(commit)}`,
            callTo("coolify.rollback_application", { uuid: COPY, commit }),
          )
        : onCopy(deploy, callTo("coolify.deploy_application", { uuid: COPY })),
    retryCertificate: onCopy(
      `restart it on ${server.name}, so that the proxy asks for certificates`,
      callTo("coolify.restart_application", { uuid: COPY }),
    ),
    sideline: await sidelineCalls(context, row, tasks, oldName),
    handOver: [
      ...tasks.map((task) => switchOnCopy(task, true)),
      onCopy(
        `rename ${name} to ${row.name}`,
        callTo("coolify.update_application", { uuid: COPY, name: row.name }),
      ),
    ],
    stop: stopCalls(row),
    dangers: [
      `"${row.name}" gets a new id, since Coolify can only copy it: change any deploy webhook or script that has ${uuid}. ` +
        "Its deployment history, running previews and volume backup schedules stay behind.",
      ...dangers,
      ...dangersOfVersion(row, commit),
      ...dangersOfVariables(row, variables),
    ],
    warnings: [
      `Once the move has stopped the original, that stays on ${serverOf(row)?.name} as "${oldName}", with its data. Delete it when you need no undo.`,
    ],
  };
}

function mountCall(mountPath: string, name: string): SequenceCall {
  const call = callTo("coolify.update_application_storage", { path_uuid: COPY, uuid: mountPath, name });
  return onCopy(`mount the volume ${name} at ${mountPath} of the copy`, call, "path_uuid");
}

/** The copy's tasks get new ids, so only their names tell them apart. */
async function readEnabledTasks(context: Context, { uuid, name }: Workload): Promise<string[]> {
  const tasks = await listRows(context, taskType("application"), { uuid });
  const names = tasks.filter(({ enabled }) => enabled).map((task) => String(task.name));
  const repeated = names.find((each) => tasks.filter((task) => task.name === each).length > 1);
  if (repeated === undefined) return names;
  throw new Problem(
    "conflict",
    `"${name}" has several scheduled tasks named "${repeated}". Rename one first.`,
  );
}

/** The copy's tasks are off until the original's are, so that none runs on both servers. */
function switchOnCopy(task: string, enabled: boolean): SequenceCall {
  const call = callTo("coolify.update_application_task", { uuid: COPY, task_uuid: task, enabled });
  return onCopy(`turn ${enabled ? "on" : "off"} the scheduled task ${task} of the copy`, call);
}

/** The copy has the same tasks, tags and triggers, so the original must lose its own. */
async function sidelineCalls(
  context: Context,
  row: Workload,
  tasks: string[],
  name: string,
): Promise<Call[]> {
  const { uuid } = row;
  const tags = await readTags(context, "application", uuid);
  const triggers = TRIGGERS.filter((setting) => Object(row.settings)[setting]).map((setting) => [
    setting,
    false,
  ]);
  return [
    ...tasks.map((task_uuid) =>
      callTo("coolify.update_application_task", { uuid, task_uuid, enabled: false }),
    ),
    ...tags.map((tag_uuid) => callTo("coolify.detach_application_tag", { uuid, tag_uuid })),
    callTo("coolify.update_application", {
      uuid,
      name,
      ...(isBuiltFromGit(row) && Object.fromEntries(triggers)),
    }),
  ];
}

/** Its containers keep their routes until they stop. An undo gives the domains back, and then starts it. */
function stopCalls({ uuid, fqdn }: Workload): SequenceCall[] {
  const stop = callTo("coolify.stop_application", { uuid });
  if (!fqdn) return [stop];
  return [
    { ...callTo("coolify.release_application_routes", { uuid }), group: uuid },
    { ...stop, group: uuid, activates: true },
  ];
}

function dangersOfVersion(row: Workload, commit: string | undefined): string[] {
  return dropEmpty([
    imageOf(row)?.tag === "latest" &&
      "The new server pulls the tag latest, which may be a newer version than the one that runs.",
    isBuiltFromGit(row) &&
      !commit &&
      `Coolify does not show which commit runs, so it deploys the head of ${row.git_branch}.`,
  ]);
}

function dangersOfVariables(row: Workload, variables: VariableRow[]): string[] {
  const keysOf = (test: (variable: VariableRow) => unknown) =>
    listSome(variables.filter(test).map(({ key }) => key));
  const hidden = keysOf(({ value }) => value === undefined);
  const ofServer = keysOf(({ value }) => /\{\{\s*server\./.test(value ?? ""));
  const node = variables.find(({ key }) => key === "NIXPACKS_NODE_VERSION");
  return dropEmpty([
    hidden && `Coolify hides ${hidden}. If that names a container on the old server, the connection breaks.`,
    ofServer &&
      `The value of ${ofServer} comes from the server's shared variables, so the new server must have them too.`,
    row.build_pack === "nixpacks" &&
      node?.value !== "22" &&
      "Coolify adds NIXPACKS_NODE_VERSION=22 to every copy, so a Node app may be built with that version.",
  ]);
}
