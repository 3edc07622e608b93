import { randomBytes, timingSafeEqual } from "node:crypto";
import type { Store } from "../store/store.ts";

export const SESSION_LIFETIME_MS = 90 * 24 * 60 * 60_000;

export interface Session {
  nonce: string;
  /** Whether the client supports form elicitation. */
  canElicit: boolean;
}

export interface Sender {
  /** The only caller who may cancel these calls or answer their elicitations. */
  caller: string;
  /** The identity that a session id is bound to. */
  sessionOwner: string;
  /** Counts additional requests against the sender's rate limit, and throws if they exceed it. */
  count(requests: number): Promise<void>;
}

/** Stateless sessions: the id holds the session's claims and a signature that binds them to one caller. */
export class Sessions {
  constructor(private readonly store: Store) {}

  issue(caller: string, canElicit: boolean): string {
    const claims = [
      randomBytes(16).toString("base64url"),
      Date.now().toString(36),
      canElicit ? "e" : "n",
    ].join(".");
    return `${claims}.${this.sign(claims, caller)}`;
  }

  /** Returns undefined for an id that is forged, another caller's, expired or ended. */
  async open(id: string, caller: string): Promise<Session | undefined> {
    const [, claims, nonce, issued = "", mode, signature] =
      /^(([\w-]{22})\.([a-z0-9]{1,10})\.([en]))\.([\w-]{43})$/.exec(id) ?? [];
    if (!claims || !nonce || !signature) return undefined;
    if (!timingSafeEqual(Buffer.from(signature), Buffer.from(this.sign(claims, caller)))) return undefined;
    if (Date.now() - Number.parseInt(issued, 36) > SESSION_LIFETIME_MS) return undefined;
    return (await this.store.endedSessions.has(nonce)) ? undefined : { nonce, canElicit: mode === "e" };
  }

  end({ nonce }: Session): Promise<void> {
    return this.store.endedSessions.add(nonce);
  }

  private sign(claims: string, caller: string): string {
    return this.store.sealer.digest(["session", claims, caller]);
  }
}
