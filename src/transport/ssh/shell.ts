import { randomBytes } from "node:crypto";
import pLimit from "p-limit";
import type { Connection, Environment, SshTarget } from "../../config/types.ts";
import { Problem } from "../../core/problem.ts";
import type { CallOptions } from "../client.ts";
import { describeFailure } from "../errors.ts";
import { ExchangeError } from "../exchange.ts";
import type { Script, ScriptResult, Shell } from "../shell.ts";
import { SshFailure } from "./failure.ts";
import { IDLE_TIMEOUT_MS, quoteForShell, SshProcess } from "./process.ts";

const MAX_OUTPUT_BYTES = 8 * 1024 * 1024;

/** Runs scripts on a connection's machine. They take turns in one `sh`, so that they share one login. */
export class SshShell {
  private readonly queue = pLimit(1);
  private ssh: SshProcess | undefined;
  private idleTimer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    private readonly connection: Connection,
    private readonly target: SshTarget,
    private readonly env: Environment,
  ) {}

  within(callOptions: CallOptions): Shell {
    return async (script) => {
      if (script.mutates && !callOptions.mayMutate)
        throw new Problem("capability", "This script changes things, and this call may only read.");
      return this.queue(() => this.run(script, callOptions)).catch((error: unknown) => {
        if (!(error instanceof ExchangeError)) throw error;
        throw describeFailure(error, this.connection, callOptions.signal?.aborted ?? false);
      });
    };
  }

  close(): void {
    this.closed = true;
    this.endSession();
  }

  private async run(script: Script, callOptions: CallOptions): Promise<ScriptResult> {
    if (this.closed) throw new Problem("interrupted", "Stackhand is stopping.");
    clearTimeout(this.idleTimer);
    const ssh = this.ssh ?? this.startSession();
    ssh.setReferenced(true);
    try {
      // An empty script goes first, so that a failure to connect is known to have changed nothing.
      if (script.mutates) await send(ssh, { text: ":", args: [], mutates: false }, callOptions);
      const result = await send(ssh, script, callOptions);
      ssh.setReferenced(false);
      this.idleTimer = setTimeout(() => this.endSession(), IDLE_TIMEOUT_MS).unref();
      return result;
    } catch (error) {
      this.endSession();
      throw error;
    }
  }

  private startSession(): SshProcess {
    const ssh = new SshProcess(this.target, ["sh"], this.env);
    ssh.child.stdout.resume();
    void ssh.exited.then(() => {
      if (this.ssh === ssh) this.ssh = undefined;
    });
    this.ssh = ssh;
    return ssh;
  }

  private endSession(): void {
    this.ssh?.end();
    this.ssh = undefined;
  }
}

function send(ssh: SshProcess, script: Script, { deadline, signal }: CallOptions): Promise<ScriptResult> {
  if (signal?.aborted || deadline <= Date.now()) throw new ExchangeError("aborted", "none", signal?.reason);
  const marker = `stackhand_${randomBytes(16).toString("hex")}`;
  const { stdin, stdout } = ssh.child;
  const impact = script.mutates ? "unknown" : "none";
  let stopListening = () => {};
  return new Promise<ScriptResult>((resolve, reject) => {
    let received = "";
    const receive = (chunk: Buffer) => {
      received += chunk.toString("latin1");
      if (received.length > MAX_OUTPUT_BYTES)
        return reject(new ExchangeError("too_large", impact, "too large"));
      const [, output = "", status, stderr = "", end] = received.split(marker);
      if (end === undefined) return;
      const decode = (text: string) => Buffer.from(text, "latin1");
      resolve({ status: Number(status), stdout: decode(output), stderr: decode(stderr).toString() });
    };
    const abort = () => reject(new ExchangeError("aborted", impact, signal?.reason));
    const timer = setTimeout(abort, deadline - Date.now());
    const fail = async () =>
      reject(
        new ExchangeError(script.mutates ? "lost" : "unreachable", impact, new SshFailure(await ssh.exited)),
      );
    stdout.on("data", receive);
    ssh.child.on("close", fail);
    signal?.addEventListener("abort", abort);
    stopListening = () => {
      clearTimeout(timer);
      stdout.off("data", receive);
      ssh.child.off("close", fail);
      signal?.removeEventListener("abort", abort);
    };
    stdin.write(toCommand(script, marker));
  }).finally(() => stopListening());
}

/**
 * Prints the script's stdout, status and stderr between markers, which sets them apart from a login script's output.
 * In braces, a command that is cut off on its way is a syntax error, and does not run.
 */
function toCommand({ text, args, input }: Script, marker: string): string {
  const command = ["sh", "-c", text, "sh", ...args].map(quoteForShell).join(" ");
  const source = input ? `printf %s '${input.toString("base64")}' | base64 -d` : ":";
  return `{ printf ${marker}; { stderr=$(${source} | ${command} 2>&1 >&3); } 3>&1; printf '${marker}%s' $? "$stderr" ''; }\n`;
}
