import http from "node:http";
import type { Environment, SshTarget } from "../../config/types.ts";
import type { Tunnel } from "../client.ts";
import { SshFailure } from "./failure.ts";
import { SshProcess } from "./process.ts";
import { SshSocket } from "./socket.ts";

/** Each socket is a login, and firewalls such as ufw block an address after six in half a minute. */
const MAX_SSH_READS = 3;
const MAX_SSH_SOCKETS = 6;
/** How long a refused login also answers further requests, so that one call makes one attempt. */
const REFUSAL_KEPT_MS = 2000;

/** An HTTP agent whose sockets are ssh processes. Reads and writes share them. */
export class SshAgent extends http.Agent implements Tunnel {
  readonly maxReads = MAX_SSH_READS;
  /** Settles when the first socket has connected or closed. Further sockets wait for that. */
  private firstLogin: Promise<SshFailure | undefined> | undefined;

  constructor(
    private readonly target: SshTarget,
    private readonly env: Environment,
  ) {
    super({ keepAlive: true, maxSockets: MAX_SSH_SOCKETS });
  }

  override createConnection(): SshSocket {
    const { target, env, firstLogin } = this;
    const socket = new SshSocket(async () => {
      const refusal = await firstLogin;
      if (refusal) throw refusal;
      return new SshProcess(target, target.command, env);
    }, target.pingPath);
    this.firstLogin ??= this.watchLogin(socket);
    return socket;
  }

  private watchLogin(socket: SshSocket): Promise<SshFailure | undefined> {
    return new Promise((resolve) => {
      socket.once("connect", () => resolve(undefined));
      socket.once("close", () => {
        const { errored } = socket;
        const refusal =
          errored instanceof SshFailure && errored.reason !== "network_error" ? errored : undefined;
        resolve(refusal);
        setTimeout(() => (this.firstLogin = undefined), refusal ? REFUSAL_KEPT_MS : 0).unref();
      });
    });
  }
}
