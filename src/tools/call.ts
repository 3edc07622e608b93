import { didYouMean } from "../core/nearest.ts";
import { Problem, ProviderProblem, toProblem } from "../core/problem.ts";
import { isError, isJsonObject, type Result } from "../core/result.ts";
import { fitResult, type Paging } from "../engine/output/fit-result.ts";
import { checkSize, normalise, validate } from "../engine/resolve/arguments.ts";
import { type CallRequest, CallScope, howToRaise } from "../engine/runtime/call-scope.ts";
import type { Engine } from "../engine/runtime/engine.ts";
import { connectionsServing, howToConfigure, isOffered } from "./offer.ts";
import { tools } from "./registry.ts";
import type { Answer, Tool } from "./tool.ts";

const SUBJECT_ARGUMENTS = [
  "operation",
  "action",
  "topic",
  "target",
  "targets",
  "tag",
  "domain",
  "kind",
  "change",
];

/** Runs one tool for any entry point. Never throws, and every result is redacted and cut to size. */
export async function callTool(
  engine: Engine,
  name: string,
  args: unknown,
  request: CallRequest,
): Promise<Result> {
  const startedAt = Date.now();
  const onlyReads = tools.find((tool) => tool.name === name)?.needs === "read";
  const scope = new CallScope(engine, request, onlyReads ? "read" : "prepare");
  if (onlyReads) scope.outdated = new Map();
  // Before the tool runs, an error can only quote the caller's input, so do not mask stored secrets in it.
  let redactor = scope.redactor.sent;
  let result: Result;
  try {
    const run = authorizeCall(scope, name, args ?? {});
    redactor = scope.redactor;
    const { paging, redact, ...answer } = await run();
    if (scope.outdated?.size) answer.unchecked = [...scope.outdated.values(), ...(answer.unchecked ?? [])];
    result = fitResult(answer, redactor, paging ?? pagingOfChange(answer), redact);
  } catch (error) {
    result = fitResult(resultOf(toProblem(error)), redactor, {});
  }

  const { outcome, reason, change } = result;
  const entry = {
    tool: scope.redactor.sent.text(name.slice(0, 100)),
    outcome,
    reason,
    change,
    ms: Date.now() - startedAt,
  };
  request.observe?.({ ...entry, subject: subjectOf(scope, args) });
  const level = reason === "internal_error" ? "error" : "info";
  await engine.log.write(level, "call", {
    ...entry,
    caller: request.caller.name,
    // Callers cannot read this log, so also mask a secret that one passed by mistake.
    tool: scope.redactor.output(entry.tool),
    message: isError(result) ? scope.redactor.output(result.message) : undefined,
  });
  return result;
}

/** A call's subject for the audit log, without the values that it sets. The caller's own text is redacted too. */
function subjectOf({ redactor }: CallScope, args: unknown): string | undefined {
  if (!isJsonObject(args)) return undefined;
  const named = SUBJECT_ARGUMENTS.flatMap((name) => args[name]).filter((value) => typeof value === "string");
  return redactor.output(named.join(" ").slice(0, 2000)).slice(0, 200) || undefined;
}

function authorizeCall(scope: CallScope, name: string, args: unknown): () => Promise<Answer> {
  const tool = tools.find((candidate) => candidate.name === name);
  if (!tool) {
    const names = tools.map((candidate) => candidate.name);
    throw new Problem("not_found", `There is no tool "${name}".${didYouMean(name, names)}`);
  }
  if (!isOffered(scope.engine, scope.caller, tool)) throw notOffered(scope, tool);
  if (scope.connections.length === 0)
    throw new Problem("not_configured", howToConfigure(scope.engine, scope.caller));
  if (!isJsonObject(args)) throw new Problem("invalid_arguments", "The arguments must be an object.");
  checkSize(args);
  const valid = validate(name, tool.args, normalise(tool.args, args));
  // Exclude the cursor: it is never shown, so a caller could hide guesses at secrets in it.
  scope.echoes.add({ ...valid, cursor: undefined });
  return () => tool.run(scope, valid);
}

function notOffered({ engine, caller, connections }: CallScope, tool: Tool): Problem {
  if (connections.length === 0) return new Problem("capability", howToConfigure(engine, caller));
  if (connectionsServing(engine, caller, tool).length === 0) {
    const able = engine.providers.filter((entry) => tool.service && entry.tools.includes(tool.service));
    const names = able.map((entry) => entry.name).join(" or ");
    return new Problem(
      "capability",
      `No configured provider can serve ${tool.name}. It needs a ${names} connection.`,
    );
  }
  const alternative =
    tool.name === "apply" && !caller.ownToken
      ? " A person can also run a plan with: stackhand approve <change>"
      : "";
  return new Problem(
    "capability",
    `${tool.name} needs the capability "${tool.needs}". ${howToRaise(caller)}${alternative}`,
  );
}

/** A write cannot be repeated for its next page, so paging continues through `changes`. */
function pagingOfChange({ change }: Result): Paging {
  return change ? { query: change, continueWith: "call changes with this change and this cursor" } : {};
}

function resultOf(problem: Problem): Result {
  const hasFailed = problem instanceof ProviderProblem || problem.reason === "internal_error";
  return {
    outcome: hasFailed ? "failed" : "refused",
    reason: problem.reason,
    message: problem.message,
    ...problem.details,
  };
}
