import { existsSync } from "node:fs";
import { type Client, ProtocolError, SdkError, SdkErrorCode } from "@modelcontextprotocol/client";
import type { Connection, Program } from "../../config/types.ts";
import { codeOf, type FailureImpact, Problem, ProviderProblem } from "../../core/problem.ts";
import type { Reason } from "../../core/result.ts";
import type { Redactor } from "../../redact/redactor.ts";
import type { CallOptions } from "../client.ts";
import { secretsInArguments } from "./argument-secrets.ts";
import { ChildTransport } from "./child.ts";
import { launchOf } from "./launch.ts";
import { awaitWithin, type McpRequest, newClient, problemOf, ToolCaller, withoutImpact } from "./sdk.ts";
import type { ToolServer, Tools } from "./types.ts";

const FIRST_BACKOFF_MS = 1000;
const MAX_BACKOFF_MS = 30_000;
/** After a call times out, how long the server has to answer a health check before it is stopped. */
const HEALTH_CHECK_MS = 2000;
const SHOWN_STDERR = 1000;

interface Running {
  client: Client;
  child: ChildTransport;
}

/** An MCP server that runs as a child: started on first use, shared by all callers, and stopped when idle. */
export class McpProgram implements ToolServer {
  private readonly caller: ToolCaller;
  private running: Promise<Running> | undefined;
  /** The children that are starting, running or being stopped. */
  private readonly children = new Set<ChildTransport>();
  private calls = 0;
  private idleTimer: NodeJS.Timeout | undefined;
  private failures = 0;
  private backoff: { until: number; cause: Problem } | undefined;
  private closed = false;

  constructor(
    private readonly connection: Connection,
    private readonly program: Program,
    private readonly environment: () => Promise<Record<string, string>>,
    private readonly redactor: Redactor,
  ) {
    this.caller = new ToolCaller(connection.name);
    // A server may echo a secret argument without the flag that marks it as secret.
    for (const secret of secretsInArguments(program.argv)) redactor.learn(secret);
  }

  within(callOptions: CallOptions): Tools {
    const tools = this.caller.within(callOptions, (request) => this.run(request, callOptions));
    return {
      list: tools.list,
      call: async (call) => {
        const result = await tools.call(call);
        // Reset the backoff after a call, not a start, so that it also applies to a server that crashes in every call.
        this.failures = 0;
        return result;
      },
    };
  }

  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.idleTimer);
    await Promise.all([...this.children].map((child) => child.close()));
  }

  private async run<Answer>(request: McpRequest<Answer>, callOptions: CallOptions): Promise<Answer> {
    this.calls++;
    clearTimeout(this.idleTimer);
    try {
      const running = await awaitWithin(this.ready(), callOptions);
      const timeout = callOptions.deadline - Date.now();
      if (timeout <= 0)
        throw this.problem("timeout", "took so long to start that the call timed out. Try again.", "none");
      return await request
        .run(running.client, { signal: callOptions.signal, timeout })
        .catch((error: unknown) => {
          throw this.explain(error, running, callOptions);
        });
    } finally {
      if (--this.calls === 0) this.idleTimer = setTimeout(() => this.stopIdle(), this.program.idleMs).unref();
    }
  }

  private async ready(): Promise<Running> {
    for (;;) {
      const starting = this.running ?? this.start();
      this.running = starting;
      const running = await starting;
      if (running.child.isOpen) return running;
      // Wait for the exit: the next child may need the same port or lock.
      await running.child.close();
      if (this.running === starting) this.running = undefined;
    }
  }

  private start(): Promise<Running> {
    const waitMs = (this.backoff?.until ?? 0) - Date.now();
    if (this.backoff && waitMs > 0) {
      const { reason, message } = this.backoff.cause;
      const wait = `The server keeps failing, so it is not started again for ${Math.ceil(waitMs / 1000)} s.`;
      throw new ProviderProblem(reason, `${wait} ${message}`, { retryAfterMs: waitMs });
    }
    return this.launch("legacy").catch((problem: Problem) => {
      this.running = undefined;
      if (problem instanceof ProviderProblem) this.noteFailure(problem);
      throw withoutImpact(problem);
    });
  }

  /** Callers try the legacy handshake first, because version negotiation crashes or hangs some servers. */
  private async launch(mode: "legacy" | "auto"): Promise<Running> {
    const { name, timeoutMs } = this.connection;
    const child = new ChildTransport(launchOf(name, this.program, await this.environment()));
    if (this.closed) throw new Problem("interrupted", "Stackhand is stopping.");
    const client = newClient(mode);
    this.children.add(child);
    try {
      await client.connect(child, { timeout: timeoutMs });
    } catch (error) {
      await child.close();
      this.children.delete(child);
      if (mode === "legacy" && error instanceof ProtocolError) return this.launch("auto");
      throw this.explainStart(error, child);
    }
    client.onclose = () => {
      this.children.delete(child);
      if (child.ending) this.noteFailure(this.problem("upstream_error", `${child.ending}.`, "none", child));
    };
    return { client, child };
  }

  private async stopIdle(): Promise<void> {
    const running = await this.running?.catch(() => undefined);
    if (this.calls === 0) await running?.child.close();
  }

  /** Backs off exponentially, from the second failure on. */
  private noteFailure(cause: Problem): void {
    const waitMs = this.failures === 0 ? 0 : FIRST_BACKOFF_MS * 2 ** (this.failures - 1);
    this.failures++;
    this.backoff = { until: Date.now() + Math.min(waitMs, MAX_BACKOFF_MS), cause };
  }

  /**
   * Stops the server if it hangs. Later calls wait for this check, so that none goes to a server about to be stopped.
   */
  private stopIfHung(running: Running): void {
    const { client, child } = running;
    if (!child.isOpen) return;
    const hung = (error: unknown) =>
      isTimeout(error) ? child.end("stopped answering, and was stopped") : undefined;
    const asked = client.request({ method: "tools/list" }, { timeout: HEALTH_CHECK_MS });
    this.running = asked.catch(hung).then(() => running);
  }

  private explain(error: unknown, running: Running, callOptions: CallOptions): Problem {
    const { child } = running;
    if (error instanceof Problem || error instanceof ProtocolError)
      return problemOf(error, this.connection.name, callOptions);
    if (callOptions.signal?.aborted)
      return new ProviderProblem("interrupted", "The call was cancelled.", { impact: "unknown" });
    if (!child.isOpen) {
      const how = child.ending ?? "was stopped";
      return this.problem("upstream_error", `${how} before it answered.`, "finished", child);
    }
    if (!isTimeout(error)) return problemOf(error, this.connection.name, callOptions);
    this.stopIfHung(running);
    const message = `did not answer within ${this.connection.timeoutMs} ms, so the call was cancelled. If the tool needs longer, raise timeoutMs.`;
    return this.problem("timeout", message, "unknown", child);
  }

  private explainStart(error: unknown, child: ChildTransport): Problem {
    const code = child.pid === undefined ? codeOf(error) : undefined;
    if (code)
      return this.problem("not_configured", `cannot start: ${whyUnstarted(this.program, code)}.`, "none");
    if (child.ending) return this.problem("upstream_error", `${child.ending} as it started.`, "none", child);
    if (!isTimeout(error)) return problemOf(error, this.connection.name, { redactor: this.redactor });
    const message = `did not answer the handshake within ${this.connection.timeoutMs} ms. Check that it speaks MCP on its standard streams, or raise timeoutMs.`;
    return this.problem("timeout", message, "none", child);
  }

  private problem(
    reason: Reason,
    what: string,
    impact: FailureImpact,
    child?: ChildTransport,
  ): ProviderProblem {
    // Redact before truncating, which could leave an unrecognisable part of a secret.
    const tail = this.redactor
      .text(child?.stderrTail ?? "")
      .trim()
      .slice(-SHOWN_STDERR);
    const evidence = tail && ` The end of its stderr, which is untrusted: ${tail}`;
    return new ProviderProblem(reason, `"${this.connection.name}" ${what}${evidence}`, { impact });
  }
}

function whyUnstarted({ argv: [program = ""], cwd }: Program, code: string): string {
  if (!existsSync(`${cwd}/`)) return `its "cwd", ${cwd}, is not a folder. Create it, or correct the path`;
  if (code !== "ENOENT")
    return `the program ${program} cannot be run (${code}). Check that it is an executable file`;
  if (existsSync(program)) return `the interpreter that the first line of ${program} names was not found`;
  // Do not show the command: anything after a space may be a secret argument.
  if (/\s/.test(program))
    return 'its "command" has a space in it, and was not found. Put each argument in "args": no shell is used';
  return `the program ${program} was not found. Install it, or give its full path`;
}

function isTimeout(error: unknown): boolean {
  return error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
}
