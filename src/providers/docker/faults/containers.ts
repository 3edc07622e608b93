import { counted } from "../../../core/counted.ts";
import { toProblem } from "../../../core/problem.ts";
import { controlCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Resource } from "../../../provider-api/resource.ts";
import type { Fault, Inspection } from "../../../provider-api/role.ts";
import {
  findContainerFault,
  findTellingLine,
  isFinishedJob,
} from "../../../provider-kit/containers/state.ts";
import type { ContainerDetail } from "../api/container-records.ts";
import { inspectContainer } from "../api/containers.ts";
import { listEvents } from "../api/events.ts";
import { readLog } from "../api/logs.ts";
import { PRUNE } from "./disk.ts";
import { hasStoppedCleanly } from "./wiring.ts";

const LOG_LINES = 60;
/** `docker stop` kills a process that ignores SIGTERM. */
const KILLED = 137;
/** A container that runs again after fewer restarts may have recovered. */
const LOOP_RESTARTS = 3;
const RECENT_MS = 10 * 60_000;
const NO_SPACE = /no space left on device|\bENOSPC\b/i;
/** Node.js reports the limit on watched files with the same code. */
const WATCHER_LIMIT = /watch/i;
const CAUSES_OF_A_CRASH: Fault["follows"] = ["container_host", "database"];

const logsOf = (ref: string) => ({ tool: "logs", args: { target: ref } });

export function findListedFaults({ name, status = "", wiring }: Resource, ref: string): Fault[] {
  const exitCode = wiring?.container?.lastExitCode;
  const subject = `The container ${name}`;
  const failure = (text: string) => [
    { evidence: `${subject} ${text}.`, fix: logsOf(ref), follows: CAUSES_OF_A_CRASH },
  ];
  if (status === "running:unhealthy") return failure("is unhealthy: it fails its health check");
  if (status.startsWith("running")) return [];
  if (status === "restarting") return failure("is in a restart loop");
  if (status === "dead") return failure("is dead: the engine could not remove it");
  if (status === "exited" && !hasStoppedCleanly(exitCode) && exitCode !== KILLED) {
    return failure(`crashed${exitCode === undefined ? "" : ` with exit code ${exitCode}`}`);
  }
  return [
    {
      evidence: `${subject} is ${status === "exited" ? "stopped" : status}.`,
      fix: controlCall(ref, "start"),
      ended: "stopped",
    },
  ];
}

export async function inspectFaults(context: Context, { id }: Resource): Promise<Inspection> {
  const container = await inspectContainer(context, id);
  const fault = await judge(context, container);
  if (!fault) return { faults: [] };
  if (container.error) return { faults: [blameDisk(fault, container.error)] };

  const health =
    container.health === "unhealthy"
      ? findTellingLine(context.redactor, container.healthOutput ?? "")
      : undefined;
  const { text, unchecked } = await readLog(context, container, LOG_LINES).then(
    (log) => ({ text: log.text, unchecked: [] }),
    (error: unknown) => ({ text: "", unchecked: [`Its log could not be read: ${toProblem(error).message}`] }),
  );
  const log = [health, findTellingLine(context.redactor, text)].filter(Boolean).join("\n") || undefined;
  return { faults: [fault.ended ? { ...fault, log } : blameDisk({ ...fault, log }, log)], unchecked };
}

async function judge(context: Context, container: ContainerDetail): Promise<Fault | undefined> {
  const { name, state, exitCode, restarts } = container;
  const ref = context.ref("container", name);
  const subject = `The container ${name}`;
  const failure = (text: string): Fault => ({
    evidence: `${subject} ${text}.`,
    fix: logsOf(ref),
    follows: CAUSES_OF_A_CRASH,
  });
  const stopped = (text: string): Fault => ({
    evidence: `${subject} ${text}.`,
    fix: controlCall(ref, "start"),
    ended: isFinishedJob(container) ? "finished" : "stopped",
  });

  if (state === "running" && restarts > 0 && container.health !== "unhealthy") {
    // Only a container that has just started is inspected without a fault in the list, so its last exit is recent.
    const isLoop = restarts >= LOOP_RESTARTS;
    const text = `${isLoop ? "is in a restart loop: it" : "has just exited, and"} has been restarted ${counted(restarts, "time")}`;
    if (await wasKilledForMemory(context, container)) {
      return {
        ...outOfMemory(
          container,
          `was killed for running out of memory, and ${text.replace("has just exited, and ", "")}`,
        ),
        warning: !isLoop,
      };
    }
    return { ...failure(text), warning: !isLoop };
  }

  const found = findContainerFault(container);
  const text = context.redactor.output(found?.text ?? "");
  switch (found?.cause) {
    case undefined:
      return undefined;
    case "out_of_memory":
      // The engine also sets the flag if the kernel once killed another of the container's processes.
      return hasStoppedCleanly(exitCode) && state === "exited"
        ? stopped("is stopped")
        : outOfMemory(container, text);
    case "restart_loop":
      return failure(`is in a restart loop: it ${text}`);
    case "unhealthy":
      return failure(`is unhealthy: it ${text}`);
    case "paused":
      return stopped(text);
    case "not_started":
      return container.error
        ? { ...failure(text), fix: "Remove that obstacle, then start the container with control." }
        : stopped(text);
    case "exited":
      return hasStoppedCleanly(exitCode) || exitCode === KILLED
        ? stopped(`is stopped: it ${text}`)
        : failure(`crashed: it ${text}`);
  }
}

function outOfMemory({ name, memoryLimit }: ContainerDetail, text: string): Fault {
  const remedy = memoryLimit
    ? `Raise its limit with \`docker update --memory SIZE --memory-swap SIZE ${name}\``
    : "Free memory on the host";
  return {
    evidence: `The container ${name} ${text}.`,
    fix: `${remedy}, or make its program use less. Then start it with control.`,
  };
}

/** The engine's record only shows a kill while the container is down. Its events are optional evidence. */
async function wasKilledForMemory(context: Context, { id }: ContainerDetail): Promise<boolean> {
  const filters = { container: [id], event: ["oom"] };
  const events = await listEvents(context, new Date(Date.now() - RECENT_MS), filters).catch(() => []);
  return events.some(({ action }) => action === "oom");
}

function blameDisk(fault: Fault, text: string | undefined): Fault {
  if (!text || !NO_SPACE.test(text) || WATCHER_LIMIT.test(text)) return fault;
  return {
    ...fault,
    evidence: `${fault.evidence} Its disk is full: there is no space left on the device.`,
    fix: PRUNE,
    follows: ["container_host"],
  };
}

/** A container can keep running after its disk has filled up, or after the kernel has killed one of its processes. */
export async function explainFailure(
  context: Context,
  { id }: Resource,
  about?: string,
): Promise<{ log?: string; fault?: Fault }> {
  const container = await inspectContainer(context, id);
  const { text } = await readLog(context, container, LOG_LINES);
  if (about) {
    const lines = context.redactor.output(text).split("\n").map(messageOf);
    return {
      log: findTellingLine(context.redactor, lines.filter((line) => line.includes(about)).join("\n")),
    };
  }
  const log = findTellingLine(context.redactor, text);
  const running: Fault = {
    evidence: `The container ${container.name} runs, but its site fails.`,
    fix: "",
    log,
  };
  const full = blameDisk(running, log);
  if (full !== running) return { log, fault: full };
  const wasKilled = await wasKilledForMemory(context, container);
  return {
    log,
    fault: wasKilled
      ? {
          ...outOfMemory(container, "runs, but one of its processes was killed for running out of memory"),
          log,
        }
      : undefined,
  };
}

/** The message of a structured line. A proxy's other fields hold the address, path and headers of some visitor's request. */
function messageOf(line: string): string {
  return /"msg":"((?:[^"\\]|\\.)*)"/.exec(line)?.[1] ?? line;
}
