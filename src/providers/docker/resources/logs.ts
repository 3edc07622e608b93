import { didYouMean } from "../../../core/nearest.ts";
import { hasReason, Problem } from "../../../core/problem.ts";
import type { Container } from "../../../provider-api/container-host.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Log, LogQuery } from "../../../provider-api/resource.ts";
import { MAX_PIECE_LENGTH, maskTimedLines, splitTimestamps } from "../../../provider-kit/log-lines.ts";
import { inspectContainer } from "../api/containers.ts";
import { MAX_LOG_BYTES, readLog } from "../api/logs.ts";
import { type Project, readProject, serviceOf } from "../api/projects.ts";

function refuseBuildLog({ source }: LogQuery): void {
  if (source === "build") throw new Problem("unsupported", 'Docker keeps no build logs. Leave out "source".');
}

export async function readContainerLog(context: Context, id: string, query: LogQuery): Promise<Log> {
  refuseBuildLog(query);
  const container = await inspectContainer(context, id);
  if (query.container !== undefined && !isNamed(container, query.container)) {
    const message = `${container.name} is one container. Leave out "container", or make its compose project the target.`;
    throw new Problem("invalid_arguments", message);
  }
  return readLog(context, container, query.lines, { timestamps: query.timestamps });
}

/** The log of one service, or else of all, in the order of time and with the container's name before each line. */
export async function readProjectLog(context: Context, id: string, query: LogQuery): Promise<Log> {
  refuseBuildLog(query);
  const chosen = chooseContainers(await readProject(context, id), query.container);
  if (chosen[0] && chosen.length === 1) return readContainerLog(context, chosen[0].id, query);

  const maxBytes = Math.max(2 * MAX_PIECE_LENGTH, MAX_LOG_BYTES / chosen.length);
  const logs = await Promise.all(
    chosen.map((each) => readPrefixedLines(context, each, query.lines, maxBytes)),
  );
  const lines = logs.flatMap((log) => log.lines).sort((one, other) => one.time - other.time);
  return {
    text: lines
      .slice(-query.lines)
      .map(({ text }) => text)
      .join("\n"),
    note: [...new Set(logs.flatMap(({ note }) => note ?? []))].join(" ") || undefined,
  };
}

function isNamed(container: Container, name: string): boolean {
  return container.name === name || serviceOf(container) === name;
}

function chooseContainers({ name, containers }: Project, wanted: string | undefined): Container[] {
  if (wanted === undefined) return containers;
  const chosen = containers.filter((container) => isNamed(container, wanted));
  if (chosen.length > 0) return chosen;
  const services = [...new Set(containers.map(serviceOf))];
  throw new Problem(
    "not_found",
    `The project ${name} has no service "${wanted}".${didYouMean(wanted, services)} It has: ${services.join(", ")}.`,
  );
}

async function readPrefixedLines(context: Context, { id, name }: Container, count: number, maxBytes: number) {
  try {
    const container = await inspectContainer(context, id);
    const { text, note } = await readLog(context, container, count, { timestamps: true, maxBytes });
    const lines = maskTimedLines(context.redactor, splitTimestamps(text));
    return { lines: lines.map(({ time = 0, text }) => ({ time, text: `${name} | ${text}` })), note };
  } catch (error) {
    // One container that is gone, or whose log cannot be read, must not hide the logs of the others.
    if (!hasReason(error, "not_found", "unsupported", "conflict", "too_large")) throw error;
    return { lines: [], note: `${name} is left out. ${error.message}` };
  }
}
