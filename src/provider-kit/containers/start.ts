import * as z from "zod";
import type { Context } from "../../provider-api/context.ts";
import type { Check } from "../../provider-api/write.ts";
import { isOverdue, type Timeout } from "../deadline.ts";
import { type HostedContainer, serviceOf, waitBriefly } from "./read.ts";
import { type ContainerFault, findContainerFault, findTellingLine, isFinishedJob } from "./state.ts";
import { isActive, nameContainers, nameHosts, summarizeState, type Witness } from "./witness.ts";

const STAYS_UP_TIME: Timeout = { settlePeriods: 1 };
const STAYS_UP_AFTER_FAULT_TIME: Timeout = { settlePeriods: 3 };
/** How long a fault must last, since a container may exit until its database is ready. */
const FAULT_TIMEOUT: Timeout = { settlePeriods: 2 };
/** The same if that database may be among the containers, or if the fault is a health check that a slow start fails. */
const SLOW_FAULT_TIMEOUT: Timeout = { settlePeriods: 12 };
/** The time that pulling the images and passing the first health check may take: six minutes by default. */
const START_TIMEOUT: Timeout = { fixedMs: 1000, settlePeriods: 72 };
const LOG_LINES = 50;

/** The observations of starting containers. Times are by our clock. */
export const storedContainerWatch = z.object({
  /** Each container's count of restarts at the last check, by id. */
  restarts: z.record(z.string(), z.number()),
  /** The containers' ids and start times, and the time since which they have been up with these. */
  up: z.object({ starts: z.string(), since: z.number() }).optional(),
  /** When a fault was first seen, and the best description of the latest, with its rank from `detailOf`. */
  fault: z
    .object({ since: z.number(), id: z.string(), text: z.string(), detail: z.number().default(1) })
    .optional(),
});
export type ContainerWatch = z.infer<typeof storedContainerWatch>;

/** A start that a platform was asked for. */
export interface Start {
  /** The resource's name and ref. */
  name: string;
  target: string;
  /** When the start was requested or, if `isFinished`, seen finished. */
  since: number;
  /** The platform has done its part, so no further container will start. */
  isFinished: boolean;
  /** Which of the running containers the platform replaces. With `none`, nothing was sent. */
  replaces: "all" | "some" | "none";
  /** A visitor gets a page, which outranks a fault, and a health check that has yet to pass. */
  isServing?: boolean;
  /** Tells the redactor of the platform's secrets. Missing if the caller may not read the resource's log. */
  learnSecrets?(log: string): Promise<unknown>;
}

type Verdict = Omit<Check, "receipt">;
type Faulty = { container: HostedContainer; fault: ContainerFault };

export interface StartCheck extends Verdict {
  /** `absent` means that the containers that were asked for have not all been started. */
  containers: "absent" | "faulty" | "running";
  watch: ContainerWatch;
}

/** Checks once whether a resource's containers have been started anew, and stay up. */
export async function checkStart(
  context: Context,
  witness: Witness,
  start: Start,
  last: ContainerWatch = { restarts: {} },
): Promise<StartCheck> {
  const { containers, hosts } = witness;
  const hasNew = containers.some(({ isNew }) => isNew);
  // A stopped container from before is a leftover once there is a new one.
  const current = containers.filter((each) => each.isNew || isActive(each) || !hasNew);
  const restarts = Object.fromEntries(current.map((each) => [each.id, each.restarts]));
  const data = { status: summarizeState(current), witness: hosts.join(", ") };
  const watch: ContainerWatch = { restarts, fault: last.fault };

  const faulty = findFaulty(start.isFinished ? current : current.filter(({ isNew }) => isNew), start, last);
  if (faulty) {
    watch.fault = rememberFault(faulty, last);
    const verdict = await judgeFault(context, start, faulty, watch.fault, current.length);
    return { ...verdict, data: { ...data, ...verdict.data }, containers: "faulty", watch };
  }
  const absence = judgeAbsence(context, { hosts, containers: current }, start);
  if (absence) return { ...absence, data, containers: "absent", watch };

  const running = current.filter(isActive);
  const starting = start.isServing ? [] : running.filter(({ health }) => health === "starting");
  if (starting.length > 0) {
    const status = isOverdue(context, start.since, START_TIMEOUT) ? "unavailable" : "pending";
    const message = `"${start.name}" is starting: no health check has passed yet in ${nameContainers(starting)}.`;
    return { status, message, data, containers: "running", watch };
  }
  const starts = running.map(({ id, startedAt }) => `${id} ${startedAt}`).join();
  watch.up = last.up?.starts === starts ? last.up : { starts, since: Date.now() };
  return {
    ...judgeRunning(context, running, start, watch.up.since, last),
    data,
    containers: "running",
    watch,
  };
}

/**
 * For a check at which Docker shows none of the containers. Once it has shown a fault, the platform's status, which lags,
 * cannot confirm the start.
 */
export function judgeWithoutWitness(
  context: Context,
  name: string,
  last: ContainerWatch | undefined,
): Verdict | undefined {
  if (!last?.fault) return undefined;
  const { since, text } = last.fault;
  return {
    status: isOverdue(context, since, SLOW_FAULT_TIMEOUT) ? "mismatch" : "pending",
    message: `"${name}" may not be up. Docker no longer shows its containers, but earlier one of them ${text}.`,
  };
}

function findFaulty(containers: HostedContainer[], start: Start, last: ContainerWatch): Faulty | undefined {
  const areAllJobs = start.isFinished && containers.every(isFinishedJob);
  const faults = containers.flatMap((container) => {
    // Compose creates all containers at once, and starts each when those that it depends on are ready.
    const isWaiting = container.state === "created" && !container.error && !start.isFinished;
    if (isWaiting || container.state === "removing" || (isFinishedJob(container) && !areAllJobs)) return [];
    const fault = findContainerFault(container, last.restarts[container.id]);
    return fault ? { container, fault } : [];
  });
  // A container that was never started, or is unhealthy, is more often the effect of another's crash than its cause.
  const isSymptom = ({ container }: Faulty) =>
    container.state === "created" || container.health === "unhealthy";
  return faults.find((each) => !isSymptom(each)) ?? faults[0];
}

/** Ranks how much a description says. A container in a restart loop shows why it exits only between two runs. */
function detailOf({ container, fault }: Faulty): number {
  if (fault.cause !== "restart_loop") return 2;
  return container.state === "running" ? 0 : 1;
}

function rememberFault(faulty: Faulty, { fault: last }: ContainerWatch) {
  const { id } = faulty.container;
  const detail = detailOf(faulty);
  if (last?.id === id && last.detail > detail) return last;
  return { since: last?.since ?? Date.now(), id, text: faulty.fault.text, detail };
}

async function judgeFault(
  context: Context,
  start: Start,
  { container, fault }: Faulty,
  { since, text, detail }: NonNullable<ContainerWatch["fault"]>,
  count: number,
): Promise<Verdict> {
  const mayRecover = fault.cause === "unhealthy" || (count > 1 && isActive(container));
  const seen = `${nameContainers([container])} ${text}`;
  // Without a detail, wait for a check that falls between two runs. The engine's pauses there double each time.
  if (!isOverdue(context, since, mayRecover || detail === 0 ? SLOW_FAULT_TIMEOUT : FAULT_TIMEOUT))
    return { status: "pending", message: `"${start.name}" is not up yet: ${seen}.` };
  return {
    status: start.isServing ? "mismatch" : "failed",
    message: `"${start.name}" ${start.isServing ? "may not be up" : "is not up"}: ${seen}.`,
    // Through the resource, the log is also masked by the secrets that only its platform knows.
    next: [{ tool: "logs", args: { target: start.target, container: serviceOf(container) } }],
    data: {
      container: container.host.ref(container),
      // The log is an extra, so the verdict stands if it cannot be read.
      untrusted_log: await readTellingLine(context, start, container).catch(() => undefined),
    },
  };
}

async function readTellingLine(context: Context, { learnSecrets }: Start, container: HostedContainer) {
  if (!learnSecrets) return undefined;
  const { host, id, health, healthOutput } = container;
  const log = await waitBriefly(context, host, () => host.logs(id, LOG_LINES));
  const text = (health === "unhealthy" && healthOutput) || log;
  await learnSecrets(text);
  return findTellingLine(context.redactor, text);
}

/** Undefined if every host runs the containers that were asked for. */
function judgeAbsence(context: Context, { hosts, containers }: Witness, start: Start): Verdict | undefined {
  const { name, since, isFinished, replaces } = start;
  const isLate = isOverdue(context, since, isFinished ? FAULT_TIMEOUT : START_TIMEOUT);
  const idle = hosts.filter((host) => !containers.some((each) => each.host.name === host && isActive(each)));
  const waiting = containers.filter(({ state, isNew }) => isNew && state === "created");
  if (idle.length > 0 || waiting.length > 0) {
    const seen =
      waiting.length > 0
        ? `Docker has created ${nameContainers(waiting)} without a start`
        : `none of its containers runs on ${nameHosts(idle)}`;
    if (isLate) return { status: "failed", message: `"${name}" is not up: ${seen}.` };
    return { status: "pending", message: `"${name}" is not up yet: ${seen}.` };
  }
  const old = containers.filter((each) => !each.isNew && isActive(each));
  const isReplaced = replaces === "all" ? old.length === 0 : containers.some(({ isNew }) => isNew);
  if (replaces === "none" || isReplaced) return undefined;
  return {
    status: isLate ? "mismatch" : "pending",
    message: `"${name}" has not been restarted${isLate ? "" : " yet"}: it still has ${nameContainers(old)} from before.`,
  };
}

function judgeRunning(
  context: Context,
  running: Witness["containers"],
  { name, replaces }: Start,
  upSince: number,
  { fault }: ContainerWatch,
): Verdict {
  const isHealthy = running.every(({ health }) => health === "healthy");
  const seen = `${nameContainers(running)} ${running.length > 1 ? "run" : "runs"}${isHealthy ? " in good health" : ""}`;
  // A container that has been restarted may be between two crashes.
  const isUntouched = replaces === "none" && running.every(({ isNew, restarts }) => !isNew && restarts === 0);
  const hasCrashed = fault !== undefined || running.some(({ isNew, restarts }) => isNew && restarts > 0);
  if (!isUntouched && !isOverdue(context, upSince, hasCrashed ? STAYS_UP_AFTER_FAULT_TIME : STAYS_UP_TIME))
    return { status: "pending", message: `"${name}" seems to be up: ${seen}. Checking that it stays up.` };
  return {
    status: "confirmed",
    message: `"${name}" ${replaces === "none" ? "was already running" : "is up"}: ${seen}.`,
  };
}
