import { Duplex } from "node:stream";
import { SshFailure } from "./failure.ts";
import { IDLE_TIMEOUT_MS, type SshProcess } from "./process.ts";

const MAX_PING_REPLY_LENGTH = 64 * 1024;

/**
 * A socket for Node's HTTP client, over the standard streams of ssh.
 *
 * ssh accepts input before it has connected, so the socket is `pending` until the API has answered a ping. A reused
 * socket pings again before each write. A write that fails while the socket is pending was therefore never sent.
 */
export class SshSocket extends Duplex {
  pending = true;
  private ssh: SshProcess | undefined;
  /** Set while a ping is waiting for its reply. */
  private ping: { received: string; onReply(): void } | undefined;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly start: () => Promise<SshProcess>,
    private readonly pingPath: string,
  ) {
    super({ allowHalfOpen: false });
    this.on("free", () => {
      this.pending = true;
    });
  }

  override _write(chunk: Buffer, _encoding: string, done: (error?: Error | null) => void): void {
    const ready = this.pending ? this.connect(chunk) : Promise.resolve();
    ready.then(() => this.ssh?.child.stdin.write(chunk, () => done()), done);
  }

  override _read(): void {
    this.ssh?.child.stdout.resume();
  }

  override _final(done: () => void): void {
    this.ssh?.child.stdin.end();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    clearTimeout(this.idleTimer);
    this.ssh?.end();
    done(error);
  }

  /** The agent calls this when the socket becomes idle, and `ref` when it is used again. */
  unref(): void {
    this.ssh?.setReferenced(false);
    this.idleTimer = setTimeout(() => this.destroy(), IDLE_TIMEOUT_MS).unref();
  }

  ref(): void {
    clearTimeout(this.idleTimer);
    this.ssh?.setReferenced(true);
  }

  /** The agent calls these two on every idle socket. ssh keeps its own connection alive. */
  setKeepAlive(): void {}
  setTimeout(): void {}

  private async connect(requestStart: Buffer): Promise<void> {
    const isReused = this.ssh !== undefined;
    if (!isReused) this.attach(await this.start());
    if (!isReused || !/^(GET|HEAD) /.test(requestStart.toString("latin1", 0, 5))) {
      await new Promise<void>((onReply) => {
        this.ping = { received: "", onReply };
        this.ssh?.child.stdin.write(`HEAD ${this.pingPath} HTTP/1.1\r\nHost: localhost\r\n\r\n`);
      });
    }
    this.pending = false;
    this.emit("connect");
  }

  private attach(ssh: SshProcess): void {
    if (this.destroyed) return void ssh.end();
    this.ssh = ssh;
    ssh.child.stdout.on("data", (chunk: Buffer) => {
      if (this.ping) this.readPingReply(this.ping, chunk);
      else if (!this.push(chunk)) ssh.child.stdout.pause();
    });
    void ssh.exited.then((exit) => {
      // A reply without a length ends with the connection, so only a clean exit may count as its end.
      if (exit.status === 0 && !this.pending) this.push(null);
      else this.destroy(new SshFailure(exit));
    });
  }

  /** Skips whatever the host's login scripts print before the reply. */
  private readPingReply(ping: { received: string; onReply(): void }, chunk: Buffer): void {
    ping.received = (ping.received + chunk.toString("latin1")).slice(-MAX_PING_REPLY_LENGTH);
    if (!ping.received.endsWith("\r\n\r\n") || !/HTTP\/1\.[01] \d{3}/.test(ping.received)) return;
    this.ping = undefined;
    ping.onReply();
  }
}
