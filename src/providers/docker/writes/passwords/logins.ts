import { ProviderProblem } from "../../../../core/problem.ts";
import type { Context } from "../../../../provider-api/context.ts";
import type { Request } from "../../../../transport/types.ts";
import { execute } from "../../api/exec.ts";
import { type Account, CLIENTS, type Engine } from "./clients.ts";

const MAX_OUTPUT_LENGTH = 300;

export interface Login {
  container: string;
  engine: Engine;
  user: string;
  password: string;
}

export interface Answer {
  exitCode: number;
  output: string;
}

/**
 * Runs the engine's client in the container. It connects to the container's name, since the images trust loopback.
 * Secrets go through variables, which neither the process list nor Docker's events show.
 */
export async function runClient(
  context: Context,
  { container, engine, user, password }: Login,
  { input, options = "" }: { input: string; options?: string },
): Promise<Answer> {
  const { script, passwordVariable } = CLIENTS[engine];
  const variables = {
    STACKHAND_HOST: container,
    STACKHAND_USER: user,
    STACKHAND_INPUT: input,
    [passwordVariable]: password,
  };
  const { exitCode, frames } = await execute(context, container, {
    Cmd: ["sh", "-c", `printenv STACKHAND_INPUT | ${script} ${options}`.trim()],
    Env: Object.entries(variables).map((variable) => variable.join("=")),
  });
  return { exitCode, output: Buffer.concat(frames.map(({ bytes }) => bytes)).toString() };
}

/** Runs a statement that changes nothing, so that a plan and a check can use it. */
function query(context: Context, login: Login, input: string): Promise<Answer> {
  const asRead = (request: Request): Request => ({ ...request, mutates: false });
  const http: Context["http"] = {
    send: (request) => context.http.send(asRead(request)),
    json: (request, shape) => context.http.json(asRead(request), shape),
  };
  return runClient({ ...context, http }, login, { input });
}

export function describeAnswer({ redactor }: Context, { output }: Answer): string {
  return redactor.output(output).replace(/\s+/g, " ").trim().slice(0, MAX_OUTPUT_LENGTH);
}

function noAnswer(context: Context, { container, user }: Login, answer: Answer): ProviderProblem {
  const message = `The client in ${container} could not log in as ${user}: ${describeAnswer(context, answer)}`;
  return new ProviderProblem("upstream_error", message);
}

/** Whether the database accepts a login. Throws if it gives neither answer, as while it starts. */
export async function isAccepted(context: Context, login: Login): Promise<boolean> {
  const { test, refusal } = CLIENTS[login.engine];
  const answer = await query(context, login, test.input);
  if (refusal.test(answer.output)) return false;
  if (answer.exitCode === 0 && test.output.test(answer.output)) return true;
  throw noAnswer(context, login, answer);
}

/** The accounts of a user that have a password. Undefined if root's login is refused. */
export async function readAccounts(
  context: Context,
  root: Login,
  user: string,
): Promise<Account[] | undefined> {
  const { listAccounts, refusal } = CLIENTS[root.engine];
  if (!listAccounts) return [];
  const answer = await query(context, root, listAccounts(user));
  if (refusal.test(answer.output)) return undefined;
  if (answer.exitCode !== 0) throw noAnswer(context, root, answer);
  return [...answer.output.matchAll(/^(.*)\t(\w+)$/gm)]
    .map(([, host = "", plugin = ""]) => ({ host, plugin }))
    .filter(({ plugin }) => !plugin.endsWith("_socket"));
}
