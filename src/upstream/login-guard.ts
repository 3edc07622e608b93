import { UpstreamProblem } from "../core/problem.ts";
import type { Reply } from "./types.ts";

/** For an upstream that blocks the caller's address after a few failed logins. */
export class LoginGuard {
  private proven: string | undefined;
  private readonly rejected = new Set<string>();
  private trial: Promise<unknown> = Promise.resolve();

  constructor(private readonly connection: string) {}

  /** Sends one request at a time until the credential has worked, and none with one that was rejected. */
  send(credential: string, request: () => Promise<Reply>): Promise<Reply> {
    if (this.proven === credential) return this.attempt(credential, request);
    return new Promise((resolve) => {
      this.trial = this.trial.then(() => {
        const reply = this.attempt(credential, request);
        resolve(reply);
        return this.proven === credential ? undefined : reply.catch(() => {});
      });
    });
  }

  private async attempt(credential: string, request: () => Promise<Reply>): Promise<Reply> {
    if (this.rejected.has(credential)) {
      throw new UpstreamProblem(
        "credential_rejected",
        `"${this.connection}" has rejected this user and password, and they are not tried again, because failed ` +
          "logins block this machine's address. A person must correct them.",
      );
    }
    const reply = await request();
    if (reply.status === 401) this.rejected.add(credential);
    if (reply.status < 500) this.proven = reply.status === 401 ? undefined : credential;
    return reply;
  }
}
