import type { Price } from "../core/price.ts";
import type { JsonObject, NextCall, Reason, Unchecked } from "../core/result.ts";

// The values that pass between a write operation's `prepare`, `send`, `check` and `undo`.

export interface Difference {
  field: string;
  before?: unknown;
  after?: unknown;
  /** Mask both values. */
  secret?: boolean;
}

/** A condition that blocks a write, such as an attached volume that is to be deleted. */
export interface Obstacle {
  /** The cause and the fix, in full sentences. */
  message: string;
  next?: NextCall[];
}

/** The result of `prepare`: a description of what a write would do. */
export interface Prepared<State = unknown> {
  /** A short lower-case imperative that names the target and the options. Callers confirm a plan with it. */
  title: string;
  /** The ref of the resource that changes, if it is known before the write. */
  target?: string;
  diff: Difference[];
  /** The data that `send`, `check` and `undo` need. It is encrypted and stored as JSON in the journal. */
  state: State;

  /** The resource already has the requested state. Nothing is sent, and `check` confirms it. */
  unchanged?: boolean;
  /** If it is `unchanged`, the operation's `destructive` effect alone makes no plan of it. */
  needsNoPlanIfUnchanged?: boolean;
  /** Refuse the call. A later step of an undo is only refused if the obstacle remains after the steps before it. */
  obstacle?: Obstacle;
  /** Hidden values that make a plan stale if they change, such as secrets that the diff masks. */
  basis?: unknown;
  /** Why this call cannot be undone, although the operation has an `undo`. */
  irreversible?: string;
  /** Shown with the plan and with the outcome. */
  warnings?: string[];
  /** The change to the bill. A `billed` operation always sets this, with no items if the call is free. */
  price?: Price;
  /** The refs of other resources that the write affects. */
  affects?: string[];

  /** Why this call is destructive. Any entry makes the call a plan. */
  dangers?: string[];
  /** The danger of removing something, such as "Deletes the record." Waived when callers undo their own change. */
  removal?: string;
  /** The dangers of sending raw configuration. Waived when callers undo their own change, which restores old text. */
  rawDangers?: string[];
  /** The write deletes something that can hold data, so no danger is waived in an undo. */
  losesData?: boolean;
  /** The write takes its target down, if only briefly. Interrupting several resources is destructive. */
  interrupts?: boolean;
  /** The write creates the first DNS record for a name below a wildcard, which then stops answering for that name. */
  hidesWildcard?: { domain: string; addresses: string[] };
  /** The secret values that the target already has. Copying any other secret to it is destructive. */
  holds?: string[];
}

/** A write that has been sent. Another process may have loaded it from the journal. */
export interface Sent<Args = JsonObject, State = unknown, Receipt = unknown> {
  args: Args;
  state: State;
  /** `unknown` after a lost reply, a 5xx or a crash. `unneeded` if the write was `unchanged`. */
  delivery: "acknowledged" | "unknown" | "unneeded";
  /** The value that `send` returned or the last `check` replaced it with. Missing after a lost reply. */
  receipt: Receipt | undefined;
  /** Milliseconds since the epoch. */
  sentAt: number;
  /** `check` only reads the config back, because a later step changes the same site and probes it. */
  unprobed?: boolean;
  /** The route is added before DNS leads to it, so `check` probes it without DNS. */
  standby?: { address: string; anyCertificate?: boolean; serverName?: string };
  /** `check` need not ask where DNS leads: the change checks that itself, or is an undo. */
  skipsDns?: boolean;
}

/** The result of `check`: what reading back found. The engine turns it into the step's verdict. */
export interface Check<Receipt = unknown> {
  /**
   * - `confirmed`: the resource has the requested state.
   * - `pending`: the provider is still working. The operation must answer something else once its timeout has passed.
   * - `failed`: the provider tried, and reports a failure.
   * - `untouched`: the resource is as it was before the write.
   * - `mismatch`: the resource has neither the earlier nor the requested state.
   * - `unavailable`: the result cannot be read back.
   */
  status: "confirmed" | "pending" | "failed" | "untouched" | "mismatch" | "unavailable";
  /** Full sentences that say what was found and, if it is wrong, how to fix it. */
  message: string;
  /** A sentence that is added to `message` until a later step `activates` this write. */
  untilActivated?: string;
  reason?: Reason;
  /** Replaces the stored receipt. After an `unknown` delivery it also tells the engine that the write arrived. */
  receipt?: Receipt;
  /** The ref of the changed resource, if `prepare` could not know it, as with a create. */
  target?: string;
  /** Why the write cannot be undone, if `prepare` could not know that. */
  irreversible?: string;
  /** The write failed and changed nothing. */
  leftNothing?: boolean;
  /** The write stopped between two requests, and lost data that only its undo restores. */
  halfDone?: boolean;
  /** Added to the result's `data`. The keys `diff` and `warnings` are reserved for the engine. */
  data?: JsonObject;
  unchecked?: Unchecked[];
  next?: NextCall[];
}
