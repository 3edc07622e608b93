import * as z from "zod";
import { Problem, ProviderProblem } from "../../../../core/problem.ts";
import { undefinedOn } from "../../../../core/tolerate.ts";
import type { Context } from "../../../../provider-api/context.ts";
import type { Obstacle } from "../../../../provider-api/write.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { findContainer } from "../../api/containers.ts";
import { readInfo } from "../../api/system.ts";
import { BACKUP_PATH, explainMissing, mountOfBackup } from "../../host/dump-archive.ts";
import { isActive } from "../shared/settings.ts";
import { type EngineName, scriptOf } from "./engines.ts";

// A job is a container, made from the database's own image, whose main process does the work. So no data passes
// through Stackhand, the work goes on if Stackhand ends, and any process can read the outcome from the container.

/** A `dump` is never started. It only holds a copy from another host, in a volume that is removed with it. */
export const jobArgument = z.enum(["drill", "restore", "dump"]);
export type JobKind = z.infer<typeof jobArgument>;

export const KIND_LABEL = "stackhand.helper";
/** Tells the container of one step from that of an earlier step with the same name. */
export const RUN_LABEL = "stackhand.run";
/** On a `dump`: the path of the original. */
export const FILE_LABEL = "stackhand.file";
export const COPY_FOLDER = "/stackhand-dump";

const SQL_MEMORY = 2 ** 30;
const MAX_PROCESSES = 256;

/** The engine refuses a second container of a name, so a database has one job of a kind at a time. */
export function jobName(kind: JobKind, container: string): string {
  return `stackhand-${kind}-${container}`;
}

export async function findJob(context: Context, kind: JobKind, container: string) {
  const found = await findContainer(context, jobName(kind, container));
  if (!found || found.labels[KIND_LABEL] === kind) return found;
  throw new Problem("conflict", `The container ${found.name} is not Stackhand's. Rename it.`);
}

export function obstacleIfRunning(job: ContainerDetail | undefined): Obstacle | undefined {
  if (!job || !isActive(job)) return undefined;
  return {
    message: `The container ${job.name} is still at work on this database. Wait for the change that started it.`,
    next: [{ tool: "changes", args: {} }],
  };
}

/** Never forces, so a job that runs stays. Only its anonymous volumes go with it. */
export async function removeJob(context: Context, kind: JobKind, container: string): Promise<void> {
  const job = await findJob(context, kind, container);
  if (!job) return;
  const params = { id: job.id };
  const removal = context.http.send({
    method: "DELETE",
    path: "/containers/{id}",
    params,
    query: { v: true },
  });
  await undefinedOn(removal, "not_found");
}

export interface Job {
  kind: Exclude<JobKind, "dump">;
  run: string;
  engine: EngineName;
  live: ContainerDetail;
  /** The backup's path on the host. */
  file: string;
  /** The path is another host's, and the job reads the copy. */
  copied?: boolean;
  variables: Record<string, string | undefined>;
  hostConfig: { NetworkMode: string; Binds?: string[] };
}

/** Replaces an earlier job that has ended. */
export async function startJob(context: Context, job: Job): Promise<void> {
  const { kind, live, copied } = job;
  const file = copied ? await findCopy(context, job) : job.file;
  const json = await settingsOf(context, { ...job, file });
  const name = jobName(kind, live.name);
  await removeJob(context, kind, live.name);
  await context.http
    .send({ method: "POST", path: "/containers/create", query: { name }, json })
    .catch(explainMissing(file));
  await context.http.send({ method: "POST", path: "/containers/{name}/start", params: { name } });
}

async function findCopy(context: Context, { live, file }: Job): Promise<string> {
  const holder = await findJob(context, "dump", live.name);
  const volume = holder?.mounts.find(({ target }) => target === COPY_FOLDER);
  if (volume && holder?.labels[FILE_LABEL] === file) return volume.source + BACKUP_PATH;
  throw new ProviderProblem("not_found", `The server has no copy of ${file}. Begin the restore again.`);
}

async function settingsOf(context: Context, { kind, run, engine, live, file, variables, hostConfig }: Job) {
  // Redis holds all its data in memory.
  const memory = engine === "redis" ? Math.floor((await readInfo(context)).MemTotal / 2) : SQL_MEMORY;
  return {
    Image: live.imageId,
    Entrypoint: ["/bin/sh", "-c", scriptOf(engine, kind)],
    Env: Object.entries(variables).flatMap(([name, value]) => (value ? `${name}=${value}` : [])),
    User: "0:0",
    Labels: { [KIND_LABEL]: kind, [RUN_LABEL]: run },
    Healthcheck: { Test: ["NONE"] },
    HostConfig: {
      ...hostConfig,
      Mounts: [mountOfBackup(file)],
      LogConfig: { Type: "json-file" },
      Memory: memory,
      MemorySwap: memory,
      NanoCpus: 1e9,
      PidsLimit: MAX_PROCESSES,
      // If the host runs out of memory, the kernel ends a drill before a live database.
      OomScoreAdj: kind === "drill" ? 1000 : 0,
      UsernsMode: live.record.HostConfig.UsernsMode,
      CapDrop: ["ALL"],
      CapAdd: ["CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETGID", "SETUID"],
      SecurityOpt: ["no-new-privileges", "label=disable"],
    },
  };
}
