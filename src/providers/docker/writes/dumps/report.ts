import * as z from "zod";
import { counted } from "../../../../core/counted.ts";
import { type JsonObject, toTable } from "../../../../core/result.ts";
import type { Context } from "../../../../provider-api/context.ts";
import type { Check, Sent } from "../../../../provider-api/write.ts";
import { isOverdue } from "../../../../provider-kit/deadline.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { readLog } from "../../api/logs.ts";
import { isActive } from "../shared/settings.ts";
import type { EngineName } from "./engines.ts";
import { findJob, type JobKind, RUN_LABEL } from "./job.ts";

const MAX_JOB_HOURS = 12;
const MAX_LINES = 50;

/** By the word that a script gives to `fail`. */
const CAUSES: Record<string, string> = {
  format: "The file is not a dump of this engine.",
  incomplete: "The backup is truncated or damaged.",
  absent: "The backup does not hold the database that was asked for.",
  load: "The backup does not load: it is truncated, damaged, or needs something that this server lacks.",
  count: "The restored data cannot be read.",
  start: "The scratch server did not start. The image must start as the official one does.",
  disk: "The server's disk has less than 256 MiB free. Make room for a copy of the database.",
  login:
    "The database refuses the login that its container was started with. Restart it, so that both agree.",
  replica: "The server is a replica. Restore its primary.",
  dump: "The present data cannot be dumped, so the restore could not be undone. Free some disk space, or restore into a new database.",
  swap: "The server did not take the restored data.",
};

export const jobReceipt = z.object({ started: z.boolean() });
export type JobCheck = Check<z.infer<typeof jobReceipt>>;

/** What a job that has ended says in its log. */
export interface JobReport {
  /** Why it failed, if it did. */
  failure?: string;
  hasChangedData: boolean;
  /** Such as "3 tables with 120 rows". Equal for two loads of one backup. */
  contents: string;
  /** It loaded, and has no table or key. */
  isEmpty?: boolean;
  data: JsonObject;
}

/** Judges a job with `judge` once it has ended. Until then, and if it never began, all jobs get the same answer. */
export async function checkJob(
  context: Context,
  kind: JobKind,
  sent: Sent<{ engine: EngineName }, { run: string; name: string }, unknown>,
  judge: (report: JobReport) => JobCheck,
): Promise<JobCheck> {
  const found = await findJob(context, kind, sent.state.name);
  const job = found?.labels[RUN_LABEL] === sent.state.run ? found : undefined;
  if (!job && sent.receipt)
    return {
      status: "mismatch",
      message: `The ${kind}'s container was removed before its outcome was read.`,
    };
  if (!job || job.state === "created") {
    // A request whose reply was lost may still be on its way.
    if (!isOverdue(context, sent.sentAt, { settlePeriods: 2 }))
      return { status: "pending", message: `The ${kind} has not begun.` };
    return { status: "failed", message: `The ${kind} did not begin.`, leftNothing: true };
  }

  const receipt = { started: true };
  if (!isActive(job)) return { ...judge(await readReport(context, job, sent.args.engine)), receipt };
  if (!isOverdue(context, sent.sentAt, { fixedMs: MAX_JOB_HOURS * 3_600_000 }))
    return { status: "pending", message: `The ${kind} is running in the container ${job.name}.`, receipt };
  const message = `The ${kind} still runs after ${MAX_JOB_HOURS} hours. To end it, stop the container ${job.name}.`;
  return { status: "failed", reason: "timeout", message, receipt };
}

async function readReport(context: Context, job: ContainerDetail, engine: EngineName): Promise<JobReport> {
  const lines = (await readLog(context, job, MAX_LINES)).text.split("\n");
  const after = (word: string) =>
    lines.filter((line) => line.startsWith(`${word} `)).map((line) => line.slice(word.length + 1));
  const hasChangedData = after("data").includes("changed");
  const [total] = after("total");
  if (job.exitCode !== 0 || !total) {
    const [error] = after("error");
    const data = { untrusted_log: error && context.redactor.output(error) };
    return { failure: describeFailure(job, after("failed")[0]), hasChangedData, contents: "", data };
  }

  const [tables = 0, rows = 0] = total.split(" ").map(Number);
  const largest = after("table").map((line) => ({
    name: line.slice(line.indexOf(" ") + 1),
    [engine === "redis" ? "keys" : "rows"]: Number.parseInt(line, 10),
  }));
  if (engine === "redis") {
    const contents = `${counted(rows, "key")} without an expiry`;
    const data = { contents, databases: toTable(largest), expiring_keys: Number(after("expiring")[0]) };
    return { hasChangedData, contents, data, isEmpty: rows === 0 && !data.expiring_keys };
  }
  const contents = `${counted(tables, "table")} with ${counted(rows, "row")}`;
  return { hasChangedData, contents, data: { contents, tables: toTable(largest) }, isEmpty: tables === 0 };
}

function describeFailure({ memoryKill, exitCode }: ContainerDetail, cause = ""): string {
  if (memoryKill === "certain") return "The container ran out of memory.";
  return Object.hasOwn(CAUSES, cause) ? `${CAUSES[cause]}` : `The container ended with code ${exitCode}.`;
}
