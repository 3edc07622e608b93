import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { valueOrProblem } from "../../../../core/tolerate.ts";
import type { Context } from "../../../../provider-api/context.ts";
import type { Check } from "../../../../provider-api/write.ts";
import { findContainerFault, findTellingLine } from "../../../../provider-kit/containers/state.ts";
import { isOverdue } from "../../../../provider-kit/deadline.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { findContainer } from "../../api/containers.ts";
import { listContainerEvents } from "../../api/events.ts";
import { readLog } from "../../api/logs.ts";
import { isActive, settingsOf } from "./settings.ts";

const LOG_LINES = 50;
/** The engine dates a start after the process has begun, so its first lines can be older. */
const START_MARGIN_MS = 5000;
const FIRST_POLL_MS = 50;
const MAX_POLL_MS = 1000;
const MAX_WAIT_MS = 30 * 60_000;
/** Docker's default for both the interval and the timeout of a health check. */
const DEFAULT_CHECK_NS = 30e9;
const DEFAULT_RETRIES = 3;

/** A start that is being watched. */
export interface Start {
  /** When the container was known to have started, in milliseconds since the epoch by this machine's clock. */
  since: number;
  /** The restart count to compare with. A start by request resets it to 0. */
  restarts?: number;
  /** The container is meant to end with code 0, as a migration that other services wait for is. */
  isJob?: boolean;
  /** Do not wait for the connection's settle time. */
  skipsSettling?: boolean;
}

export const startCheck = z.object({
  status: z.enum(["confirmed", "pending", "failed"]),
  message: z.string(),
  data: z.record(z.string(), z.unknown()).optional(),
});
export type StartCheck = z.infer<typeof startCheck> & Check<never>;

/** The time that Docker can take to call a container healthy or unhealthy. */
function healthTimeoutMs(container: ContainerDetail): number {
  const { StartPeriod = 0, Interval, Timeout, Retries } = settingsOf(container).Config.Healthcheck ?? {};
  const roundNs = (Interval || DEFAULT_CHECK_NS) + (Timeout || DEFAULT_CHECK_NS);
  return Math.min((StartPeriod + roundNs * ((Retries || DEFAULT_RETRIES) + 1)) / 1e6, MAX_WAIT_MS);
}

/** A pause marks a container as unhealthy until its next health check, although none has failed. */
function awaitsHealthCheck({ health, record }: ContainerDetail): boolean {
  return health === "starting" || (health === "unhealthy" && record.State.Health?.FailingStreak === 0);
}

/** The engine clears the exit code when a restart policy starts the container again, but its events keep it. */
async function readExitCode(context: Context, container: ContainerDetail): Promise<number | undefined> {
  if (container.state !== "running") return container.exitCode;
  if (container.restarts === 0) return undefined;
  return (await listContainerEvents(context, container.id)).find(({ action }) => action === "die")?.exitCode;
}

async function toFailure(context: Context, container: ContainerDetail, fault: string): Promise<StartCheck> {
  // In a restart loop, the latest run may not have printed anything yet.
  const since =
    container.restarts === 0 && container.startedAt ? container.startedAt - START_MARGIN_MS : undefined;
  // Some logging drivers cannot be read.
  const log = context.permits("docker.get_container_logs")
    ? await valueOrProblem(readLog(context, container, LOG_LINES, { since }))
    : undefined;
  const healthOutput = (container.health && container.healthOutput) ?? "";
  const data = {
    exit_code: await readExitCode(context, container),
    untrusted_log: !log || log instanceof Error ? undefined : findTellingLine(context.redactor, log.text),
    untrusted_health_output: findTellingLine(context.redactor, healthOutput),
  };
  return { status: "failed", message: `${container.name} ${fault.replace(/\.$/, "")}.`, data };
}

/** A container is up once it has run for the connection's settle time, and is healthy if it has a health check. */
export async function judgeStart(
  context: Context,
  container: ContainerDetail,
  { since, restarts = 0, isJob, skipsSettling }: Start,
): Promise<StartCheck> {
  const { name, state, exitCode, health } = container;
  const pendingFor = (fixedMs: number, waiting: string, overdue: string) =>
    isOverdue(context, since, { fixedMs, settlePeriods: 1 })
      ? toFailure(context, container, `${overdue} within ${Math.ceil(fixedMs / 1000)} s`)
      : ({ status: "pending", message: `${name} ${waiting}.` } as const);

  if (isJob && state === "exited" && exitCode === 0)
    return { status: "confirmed", message: `${name} has finished.` };
  if (isJob && isActive(container)) return pendingFor(MAX_WAIT_MS, "has not finished yet", "did not finish");
  if (awaitsHealthCheck(container) && container.restarts <= restarts) {
    const waiting = "runs, and has yet to pass its health check";
    return pendingFor(healthTimeoutMs(container), waiting, "did not pass its health check");
  }
  const fault = findContainerFault(container, restarts);
  if (fault) return toFailure(context, container, fault.text);
  if (!skipsSettling && !isOverdue(context, since, { settlePeriods: 1 }))
    return { status: "pending", message: `${name} runs, and is being watched for a crash.` };
  return { status: "confirmed", message: health ? `${name} runs, and is healthy.` : `${name} runs.` };
}

/** As `judgeStart`, for a container that has to be read first. */
export async function readStart(
  context: Context,
  { id, name }: { id: string; name: string },
  start: Start,
): Promise<StartCheck> {
  const container = await findContainer(context, id);
  return container ? judgeStart(context, container, start) : describeRemoval(name);
}

export function describeRemoval(name: string): StartCheck {
  const message = `${name} no longer exists. If it was run with --rm, it has exited, and its log went with it.`;
  return { status: "failed", message };
}

/** Waits until a container is up or has failed. For `send` only, since `check` must not sleep. */
export async function waitForStart(
  context: Context,
  container: { id: string; name: string },
  start: Start,
): Promise<StartCheck> {
  for (let pauseMs = FIRST_POLL_MS; ; pauseMs = Math.min(pauseMs * 1.5, MAX_POLL_MS)) {
    const check = await readStart(context, container, start);
    if (check.status !== "pending") return check;
    await sleep(pauseMs);
  }
}
