import { didYouMean } from "../core/nearest.ts";
import { Problem, toProblem, UpstreamProblem } from "../core/problem.ts";
import { isError, isFields, type Result } from "../core/result.ts";
import { checkSize, normalise, validate } from "../engine/arguments.ts";
import { fitResult, type Paging } from "../engine/budget.ts";
import type { Engine } from "../engine/engine.ts";
import { type CallRequest, HOW_TO_RAISE, Scope } from "../engine/scope.ts";
import { connectionsServing, isOffered, tools } from "./registry.ts";
import type { Answer, Tool } from "./tool.ts";

/** Runs one tool for any way in. It never throws, and nothing leaves it unredacted or over the budget. */
export async function callTool(
  engine: Engine,
  name: string,
  args: unknown,
  request: CallRequest,
): Promise<Result> {
  const startedAt = Date.now();
  const scope = new Scope(engine, request);
  let result: Result;
  try {
    const { paging, ...answer } = await runTool(scope, name, args ?? {});
    result = fitResult(answer, scope.redactor, paging ?? pagingOfChange(answer));
  } catch (error) {
    result = fitResult(resultOf(toProblem(error)), scope.redactor, {});
  }

  const { outcome, reason, change } = result;
  const entry = {
    tool: scope.redactor.text(name.slice(0, 100)),
    outcome,
    reason,
    change,
    ms: Date.now() - startedAt,
  };
  const level = reason === "internal_error" ? "error" : "info";
  await engine.log.write(level, "call", { ...entry, message: isError(result) ? result.message : undefined });
  return result;
}

async function runTool(scope: Scope, name: string, args: unknown): Promise<Answer> {
  const tool = tools.find((candidate) => candidate.name === name);
  if (!tool) {
    const names = tools.map((candidate) => candidate.name);
    throw new Problem("not_found", `There is no tool "${name}".${didYouMean(name, names)}`);
  }
  if (!isOffered(scope.engine, scope.caller, tool)) throw notOffered(scope.engine, tool);
  if (scope.engine.config.connections.length === 0)
    throw new Problem("not_configured", howToConfigure(scope.engine));
  if (!isFields(args)) throw new Problem("invalid_arguments", "The arguments must be an object.");
  checkSize(args);
  return tool.run(scope, validate(name, tool.args, normalise(tool.args, args)));
}

export function howToConfigure({ config }: Engine): string {
  return (
    "No connection is configured. A person must set COOLIFY_URL and COOLIFY_TOKEN, HETZNER_TOKEN, " +
    "HETZNER_ROBOT_USER and HETZNER_ROBOT_PASSWORD, or CADDY_ADMIN_URL in this " +
    `server's environment, or list connections in ${config.path}, and restart Stackhand.`
  );
}

function notOffered(engine: Engine, tool: Tool): Problem {
  if (engine.config.connections.length === 0) return new Problem("capability", howToConfigure(engine));
  if (connectionsServing(engine, tool).length === 0) {
    const able = engine.providers.filter((entry) => tool.service && entry.tools.includes(tool.service));
    const names = able.map((entry) => entry.name).join(" or ");
    return new Problem(
      "capability",
      `No configured provider can serve ${tool.name}. It needs a ${names} connection.`,
    );
  }
  const alternative =
    tool.name === "apply" ? " A person can also run a plan with: stackhand approve <change>" : "";
  return new Problem(
    "capability",
    `${tool.name} needs the capability "${tool.needs}". ${HOW_TO_RAISE}${alternative}`,
  );
}

/** A write cannot be repeated for its next page, but the journal has the same result. */
function pagingOfChange({ change }: Result): Paging {
  return change ? { query: change, continueWith: "call changes with this change and this cursor" } : {};
}

function resultOf(problem: Problem): Result {
  const ranIntoTrouble = problem instanceof UpstreamProblem || problem.reason === "internal_error";
  return {
    outcome: ranIntoTrouble ? "failed" : "refused",
    reason: problem.reason,
    message: problem.message,
    ...problem.details,
  };
}
