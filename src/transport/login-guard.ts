import pLimit from "p-limit";
import { ProviderProblem } from "../core/problem.ts";
import type { Reply } from "./types.ts";

/** Login state shared with other processes at this IP address. No method throws. */
export interface SharedLogins {
  /** Runs `trial` while no other process tries this credential. */
  alone<Value>(credential: string, trial: () => Promise<Value>): Promise<Value>;
  /** Undefined if the store is unavailable. */
  isRejected(credential: string): Promise<boolean | undefined>;
  /** Records a rejection. Returns false if the store is unavailable. */
  reject(credential: string): Promise<boolean>;
}

/** Avoids repeating failed logins, for a provider that blocks the caller's IP address after a few. */
export class LoginGuard {
  private proven: string | undefined;
  /** Rejected credentials, and whether each is recorded in the store. Only those can be cleared by `forget-logins`. */
  private readonly rejected = new Map<string, boolean>();
  private readonly trials = pLimit(1);

  constructor(
    private readonly connection: string,
    private readonly shared?: SharedLogins,
  ) {}

  /** Sends one request at a time until the credential has worked, and none with one that was rejected. */
  async send(credential: string, request: () => Promise<Reply>): Promise<Reply> {
    const attempt = () => this.attempt(credential, request);
    const trial = async () => {
      if (this.proven === credential) return undefined;
      await this.requireNotRejected(credential);
      return this.shared ? this.shared.alone(credential, attempt) : attempt();
    };
    return (this.proven === credential ? undefined : await this.trials(trial)) ?? attempt();
  }

  private async attempt(credential: string, request: () => Promise<Reply>): Promise<Reply> {
    await this.requireNotRejected(credential);
    const reply = await request();
    if (reply.status < 500) this.proven = reply.status === 401 ? undefined : credential;
    if (reply.status === 401) {
      this.rejected.set(credential, false);
      if (await this.shared?.reject(credential)) this.rejected.set(credential, true);
    }
    return reply;
  }

  private async requireNotRejected(credential: string): Promise<void> {
    const isRejected =
      this.rejected.get(credential) === false ||
      ((await this.shared?.isRejected(credential)) ?? this.rejected.has(credential));
    if (!isRejected) return;
    this.rejected.set(credential, this.rejected.get(credential) ?? true);
    if (this.proven === credential) this.proven = undefined;
    throw new ProviderProblem(
      "credential_rejected",
      `"${this.connection}" has rejected this user and password, and they are not tried again, because failed ` +
        "logins block this machine's address. A person must correct them or, if they are valid now, run: " +
        "stackhand store forget-logins",
    );
  }
}
