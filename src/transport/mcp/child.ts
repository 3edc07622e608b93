import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type JSONRPCMessage,
  ReadBuffer,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { MAX_REPLY_BYTES } from "../exchange.ts";
import type { Launch } from "./launch.ts";

const KEPT_STDERR = 16 * 1024;
/** The wait after closing stdin, and again after SIGTERM. Clients give Stackhand itself about two seconds to exit. */
const GRACE_MS = 600;
const DRAIN_MS = 200;
const CLEAN_UP_MS = 10_000;
const HAS_GROUPS = process.platform !== "win32";

/** Kills the program's process group when the watchdog's stdin closes, which happens however this process dies. */
const WATCHDOG = 'read -r _; kill -KILL "-$1"; shift; "$@"';

/** An MCP transport over a child's standard streams. Closing it ends the child's whole process group. */
export class ChildTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;

  /** The end of the program's stderr. May contain secrets. */
  stderrTail = "";
  /** Why the program ended, unless it was closed normally. */
  ending: string | undefined;
  private child: ChildProcessWithoutNullStreams | undefined;
  private watchdog: ChildProcess | undefined;
  private exited: Promise<unknown> = Promise.resolve();
  private drained: Promise<unknown> = Promise.resolve();
  private closing: Promise<void> | undefined;
  private readonly lines = new ReadBuffer({ maxBufferSize: MAX_REPLY_BYTES });

  constructor(private readonly launch: Launch) {}

  get pid(): number | undefined {
    return this.child?.pid;
  }

  get stderr() {
    return this.child?.stderr;
  }

  get isOpen(): boolean {
    return this.closing === undefined;
  }

  async start(): Promise<void> {
    const { argv, cwd, env, cleanUp = [] } = this.launch;
    const [program = "", ...args] = argv;
    const child = spawn(program, args, { cwd, env, detached: HAS_GROUPS, windowsHide: true });
    if (child.pid === undefined) await once(child, "spawn");
    this.child = child;
    this.exited = new Promise((resolve) => child.once("exit", resolve));
    this.drained = new Promise((resolve) => child.once("close", resolve));
    if (HAS_GROUPS) {
      const watch = ["-c", WATCHDOG, "stackhand-watchdog", String(child.pid), ...cleanUp];
      this.watchdog = spawn("/bin/sh", watch, {
        cwd,
        env,
        detached: true,
        stdio: ["pipe", "ignore", "ignore"],
      });
      this.watchdog.on("error", (error) => this.onerror?.(error));
    }

    child.stdin.on("error", (error) => this.onerror?.(error));
    child.stdout.on("data", (chunk: Buffer) => this.receive(chunk));
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.stderrTail = (this.stderrTail + text).slice(-KEPT_STDERR);
    });
    child.once("exit", (status, signal) =>
      this.end(signal ? `was ended by ${signal}` : `ended with status ${status}`),
    );
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.child?.stdin.write(serializeMessage(message));
  }

  close(): Promise<void> {
    this.closing ??= this.stop().then(() => this.onclose?.());
    return this.closing;
  }

  /** Closes the transport, and records the cause for pending calls. */
  end(cause: string): Promise<void> {
    if (this.isOpen) this.ending = cause;
    return this.close();
  }

  private receive(chunk: Buffer): void {
    try {
      this.lines.append(chunk);
    } catch {
      this.end(`wrote a line of more than ${MAX_REPLY_BYTES / 2 ** 20} MiB, and was stopped`);
    }
    for (;;) {
      try {
        const message = this.lines.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Skip JSON lines that are not JSON-RPC: some servers log to stdout.
      }
    }
  }

  private async stop(): Promise<void> {
    const { child } = this;
    if (!child) return;
    child.stdin.end();
    await atMost(GRACE_MS, this.exited);
    this.signal("SIGTERM");
    await atMost(GRACE_MS, this.exited);
    await atMost(DRAIN_MS, this.drained);
    this.signal("SIGKILL");
    await atMost(GRACE_MS, this.exited);
    // A process that left the group may still hold these pipes open.
    child.stdout.destroy();
    child.stderr.destroy();
    await this.removeContainer();
    if (this.watchdog?.kill("SIGKILL")) await once(this.watchdog, "exit");
  }

  private signal(name: NodeJS.Signals): void {
    const pid = this.child?.pid;
    try {
      if (pid !== undefined) process.kill(HAS_GROUPS ? -pid : pid, name);
    } catch {
      // The process group has already exited.
    }
  }

  private async removeContainer(): Promise<void> {
    const { cleanUp: [program, ...args] = [], cwd, env } = this.launch;
    if (!program) return;
    const options = { cwd, env, stdio: "ignore", timeout: CLEAN_UP_MS, killSignal: "SIGKILL" } as const;
    // The exit status is ignored: removal also fails if the container has removed itself.
    await once(spawn(program, args, options), "exit").catch(() => {});
  }
}

async function atMost(ms: number, event: Promise<unknown>): Promise<void> {
  const timer = new AbortController();
  await Promise.race([event, sleep(ms, undefined, { signal: timer.signal })]);
  timer.abort();
}
