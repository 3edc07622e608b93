import { hasReason, Problem, toProblem } from "../../../core/problem.ts";
import { maskTimedLines, splitTimestamps } from "../../../provider-kit/log-lines.ts";
import { hasRole, type Node } from "../../../topology/node.ts";
import type { Priority } from "../../../transport/rate-limit.ts";
import type { CallScope } from "../../runtime/call-scope.ts";
import { indirectReadContext } from "../../runtime/indirect-reads.ts";
import { readEach } from "../read-each.ts";
import { type Entry, toEntries, withTimes } from "./entries.ts";
import type { LogSource, Subject } from "./sources.ts";

/** A platform's resource takes up to five requests, and Coolify allows 200 a minute. */
const MAX_RESOURCES = 25;
const MAX_CONTAINERS = 100;
/** The lines of one call are shared out among its logs. */
const LINES = { total: 40_000, least: 500, most: 10_000 };
/** So many lines before `since` are masked too, since a secret of several lines may begin there. */
const LEAD_LINES = 200;

export interface Window {
  since: number | undefined;
  /** Only the last few hundred lines are needed. */
  isShallow: boolean;
}

/** One log, masked. */
export interface Reading {
  label: string;
  entries: Entry[];
  /** How far back the log was read, if that is known. */
  begins: number | undefined;
  /** Set if the log has older lines: how many were read. */
  cutAt: number | undefined;
  notes: string[];
}

export interface Failure {
  label: string;
  problem: Problem;
}

export async function readLogs(scope: CallScope, subjects: Subject[], window: Window) {
  const share = Math.floor(LINES.total / subjects.flatMap(({ sources }) => sources).length);
  const lines = window.isShallow ? LINES.least : Math.min(LINES.most, Math.max(LINES.least, share));
  const limits = {
    connectionOf: ({ node }: Subject) => node.connection.name,
    maxOf: ({ node }: Subject) => (hasRole("container")(node) ? MAX_CONTAINERS : MAX_RESOURCES),
    advice: "Use a narrower selector, such as project=NAME or server=NAME.",
  };
  const results = await readEach(scope, subjects, limits, (own, subject, priority) =>
    readSubject(own, subject, { lines, since: window.since, priority }),
  );
  const all = results.flatMap(([{ label }, result]) =>
    result instanceof Problem ? [{ label, problem: result }] : result,
  );
  return {
    readings: all.filter((each) => "entries" in each),
    failures: all.filter((each) => "problem" in each),
  };
}

interface Request {
  lines: number;
  since: number | undefined;
  priority: Priority;
}

async function readSubject(
  scope: CallScope,
  { node, sources }: Subject,
  request: Request,
): Promise<(Reading | Failure)[]> {
  const { redactor } = scope;
  const caveat = sources.some((source) => source.node !== node)
    ? await learnSecrets(scope, node, request)
    : undefined;
  const logs = [];
  for (const source of sources)
    logs.push({ source, log: await requestLog(scope, source, request).catch(toProblem) });

  // Masked last, since one container may print the secret of another.
  return logs.map(({ source: { label, node }, log }) => {
    if (log instanceof Problem) {
      log.message = redactor.output(log.message);
      return { label, problem: log };
    }
    const all = withTimes(splitTimestamps(log?.text ?? ""));
    const older = all.findIndex(({ time = Infinity }) => time >= (request.since ?? 0));
    const needed = older === -1 ? [] : all.slice(Math.max(0, older - LEAD_LINES));
    return {
      label,
      entries: toEntries(maskTimedLines(redactor, needed)),
      begins: all.length > 0 ? all[0]?.time : node.resource.wiring?.container?.createdAt,
      cutAt: all.length >= request.lines ? request.lines : undefined,
      notes: redactor.output([log?.note ?? [], caveat ?? []].flat()),
    };
  });
}

async function requestLog(scope: CallScope, { node, container }: LogSource, { lines, priority }: Request) {
  const { connection, kind, resource } = node;
  const handle = await scope.connect(connection.name);
  scope.rules(handle).require(kind.operations.logs);
  return kind.logs?.(scope.context(handle, priority), resource.id, { container, lines, timestamps: true });
}

/** A platform has secrets for a container that need not be among its variables. Returns a caveat if some are unknown. */
async function learnSecrets(scope: CallScope, { connection, role, resource }: Node, { priority }: Request) {
  const context = indirectReadContext(scope, await scope.connect(connection.name), priority);
  return role?.learnSecrets?.(context, resource).catch((error: unknown) => {
    // A later call can mask the log, and a leak could not be taken back.
    if (hasReason(error, "rate_limited")) throw error;
    return `Its log is not masked with the secrets that only its platform knows: ${toProblem(error).message}`;
  });
}
