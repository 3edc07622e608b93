import type * as z from "zod";
import type { Price } from "../core/price.ts";
import type { Fields, NextCall, Reason, Unchecked } from "../core/result.ts";
import type { Method } from "../upstream/types.ts";
import type { Context } from "./context.ts";

declare module "zod" {
  interface GlobalMeta {
    /** The argument is the id of a resource of this kind, so callers may also pass a ref or an exact name. */
    kind?: string;
    /** The argument (a string, or each value of a map) may be `{{generate}}` or a secret reference. */
    secret?: boolean;
    /** A script, command or config that upstream will run. Among the arguments of a plan, only who approves it reads it. */
    script?: boolean;
    /** Upstream wants this secret to mix cases, digits and signs, so `{{generate}}` makes it so. */
    mixed?: boolean;
  }
}

/** What the catalog shows of an operation. */
export interface Described<Args = Fields> {
  /** `<provider>.<verb>_<noun>` */
  id: string;
  summary: string;
  /** Its words are another server's. */
  foreign?: boolean;
  /** The whole description, where the summary is only its start. */
  details?: string;
  /** An operator's other words for it, for search. */
  keywords?: string;
  /** The providers that a workflow spans. */
  needs?: string[];
  method: Method;
  /** Upstream's template without the base, its placeholders named as the arguments. */
  path: string;
  /** A `z.strictObject`. */
  args: z.ZodType<Args>;
}

export interface ReadOperation<Args = Fields> extends Described<Args> {
  effect: "read";
  /** The result is text written by third parties, such as a log. */
  untrusted?: boolean;
  /** The result is a list, which lacks what its provider `omits`. */
  lists?: boolean;
  run(context: Context, args: Args): Promise<unknown>;
  /** Some arguments, not yet validated here, make it this write, which has the same id and schema. */
  becomes?: { when(args: Fields): boolean; write: WriteOperation };
}

/** An operation on the same connection, with ids and values exactly as it takes them. */
export interface Call {
  operation: string;
  args: Fields;
}

export interface Difference {
  field: string;
  before?: unknown;
  after?: unknown;
  /** Both values are shown masked. */
  secret?: boolean;
}

/** What must change before a write can run. */
export interface Obstacle {
  /** The cause and the fix, as whole sentences. */
  message: string;
  next?: NextCall[];
}

/** What a write would do, learnt by reading alone. */
export interface Prepared<State = unknown> {
  /** A short lower-case imperative that names the target and the options; plans are confirmed with it. */
  title: string;
  /** The ref of what changes, where it is known before the write. */
  target?: string;
  diff: Difference[];
  /** Whatever else a plan must go stale over, such as values that the diff shows masked. Never shown. */
  basis?: unknown;
  /** Why this call is destructive, though its operation need not be. */
  dangers?: string[];
  /**
   * The danger that every call has which takes something away, such as "Deletes the record." It is the one danger
   * that does not count when a caller undoes their own change, which added that thing.
   */
  removal?: string;
  /**
   * The dangers of handing upstream raw configuration that an ordinary change edits on the way. They do not count
   * when a caller undoes such a change of their own, which only puts back the text that was there.
   */
  rawDangers?: string[];
  /** What the caller should know; shown with the plan and with the outcome. */
  warnings?: string[];
  /** How it changes the bill. A `billed` operation always states this, if only as no items. */
  price?: Price;
  /** The refs of what else it affects. */
  affects?: string[];
  /** It takes its target down, if only briefly. Several such steps at once are destructive. */
  interrupts?: boolean;
  /** It makes a name's first DNS record below a wildcard, which then stops answering for that name. */
  hidesWildcard?: { domain: string; addresses: string[] };
  /** It deletes something that can hold data, so it stays destructive even as an undo. */
  losesData?: boolean;
  /** The secrets that the target holds now. Copying any other secret to it is destructive. */
  holds?: string[];
  /** Upstream is already as asked: nothing is sent, and `check` confirms it. */
  unchanged?: boolean;
  /** It refuses the call. An earlier step of an undo may clear it, so a later one is refused only at its turn. */
  obstacle?: Obstacle;
  /** Why this call cannot be undone, though its operation can be. */
  irreversible?: string;
  /** What `send`, `check` and `undo` need. It is sealed in the journal, so it must survive JSON. */
  state: State;
}

/** A write after it left, possibly read from the journal by another process. */
export interface Sent<Args = Fields, State = unknown, Receipt = unknown> {
  args: Args;
  state: State;
  /** `unknown` after a lost reply, a 5xx or a crash; `unneeded` when the write was `unchanged`. */
  delivery: "acknowledged" | "unknown" | "unneeded";
  /** What `send` returned, or the last `check` put in its place. */
  receipt: Receipt | undefined;
  /** Milliseconds since the epoch. */
  sentAt: number;
}

export interface Check<Receipt = unknown> {
  /**
   * - `confirmed`: read back, and it is as intended.
   * - `pending`: not there yet; ask again. An operation ends its own patience by answering otherwise.
   * - `failed`: upstream did the work and it went wrong.
   * - `untouched`: all is as before the write.
   * - `mismatch`: neither as before nor as intended.
   * - `unavailable`: there is no way to tell.
   */
  status: "confirmed" | "pending" | "failed" | "untouched" | "mismatch" | "unavailable";
  /** Whole sentences: what was seen and, if it is bad, the fix. */
  message: string;
  /** A sentence that follows `message` until a later step of the change has put the write into effect. */
  untilActivated?: string;
  reason?: Reason;
  /** Replaces the receipt. After an `unknown` delivery, giving one says that upstream did take the write. */
  receipt?: Receipt;
  /** The ref of what changed, where only the write revealed it. */
  target?: string;
  /** Why the write cannot be undone, where only its outcome revealed that. */
  irreversible?: string;
  /** It failed, and left nothing behind. */
  traceless?: boolean;
  /** It stopped midway and lost something that only its undo brings back. */
  halfDone?: boolean;
  /** Shown beside the keys `diff` and `warnings`, which are the engine's. */
  data?: Fields;
  unchecked?: Unchecked[];
  next?: NextCall[];
}

export interface Undo<Args, State, Receipt> {
  /** The calls that put things back, in order. None means that there is nothing to undo. */
  calls(sent: Sent<Args, State, Receipt>): (Call & Pick<SequenceCall, "foreseen">)[];
  /** Says how the state differs from what the write left, or nothing if it is still so. */
  drift(context: Context, sent: Sent<Args, State, Receipt>): Promise<string | undefined>;
  /** For a write that put other steps into effect, which an undo otherwise just repeats. */
  reactivate?(context: Context, sent: Sent<Args, State, Receipt>): Promise<Reactivation>;
}

export interface Reactivation {
  /** What to call instead of repeating the write, where that comes closer to the state before. */
  call?: Call;
  /** What the undo does not put back, as a whole sentence. */
  leaves?: string;
}

export interface WriteOperation<Args = Fields, State = unknown, Receipt = unknown> extends Described<Args> {
  /** The lowest effect that a call can have; `Prepared.dangers` raises it. */
  effect: "write" | "destructive";
  /** It can open or raise a bill. */
  billed?: boolean;
  /** The longest pause between checks, where upstream's request budget is too small for the usual 3 s. */
  slowestPollMs?: number;
  /** How long `send` waits for its reply, where upstream takes longer than a connection's usual timeout. */
  slowestReplyMs?: number;
  /** Upstream answers before its record shows the write, so the next write to it waits while `check` is `pending`. */
  showsLate?: boolean;
  /** Upstream can be told to give up, so a caller's cancellation reaches `send`. */
  cancellable?: boolean;
  /** Operations that work against this one. While one is pending on the target, `unchanged` is not believed. */
  opposes?: string[];
  /** It builds on its target's record, so it is refused while an earlier write has left that `halfDone`. */
  needsWhole?: boolean;
  /**
   * The steps that take this write's place, for a target where it would not do the job alone.
   * Only reads. The write itself may be among the steps, and is then not expanded again.
   */
  expand?(context: Context, args: Args): Promise<SequenceCall[] | undefined>;
  /** Runs for a plan, again when the plan is applied, and again at its turn if another step has gone first. */
  prepare(context: Context, args: Args): Promise<Prepared<State>>;
  /** Checks what it can of a `foreseen` call, whose target does not exist yet, and returns its dangers. */
  foresee?(context: Context, args: Args): Promise<string[]>;
  /**
   * Makes the mutating request, or the few that belong together, such as CaddyUI's write and its sync.
   * Only this context can. The receipt must survive JSON.
   */
  send(context: Context, args: Args, state: State): Promise<Receipt>;
  /** Reads back once, without sleeping; the engine does the waiting. */
  check(context: Context, sent: Sent<NoInfer<Args>, State, Receipt>): Promise<Check<Receipt>>;
  /** The secrets in a receipt that upstream shows only once, by name. They are kept for `stackhand reveal`. */
  issued?(receipt: NoInfer<Receipt>): Record<string, string>;
  /** The variables that it replaces or removes, as a container got them, where neither its state nor its undo tells. */
  replaces?(state: NoInfer<State>): [name: string, value: string][];
  undo?: NoInfer<Undo<Args, State, Receipt>>;
}

/** A value that only an earlier step of the same change can give: by default, the id of what that step made. */
export interface Handover {
  /** That step's `name`. */
  from: string;
  /** A key of that step's `data`. */
  data?: string;
  /** A secret field of what that step made. */
  secret?: string;
  /** The argument, and the member of it, that keeps the value's place. */
  into: [argument: string, member?: string | number];
}

/** What visitors should get once a step is confirmed: a domain's address from DNS, or its site at an address. */
export interface Awaited {
  what: "dns" | "site";
  domain: string;
  address: string;
  nameservers?: string[];
  /** The zone is known to lead elsewhere until a person writes the record, so there is nothing to wait for. */
  unwritten?: boolean;
}

/** One step of a sequence. */
export interface SequenceCall extends Call {
  /** Dangers that only the maker of the steps can see. */
  dangers?: string[];
  /** Stands in for the step's `prepare` until its turn, because an earlier step makes what it works on. */
  foreseen?: Pick<Prepared, "title" | "target" | "dangers" | "removal"> & {
    /** Its dangers say in other words all that `prepare` can find. */
    coversDangers?: boolean;
  };
  /** Steps with the same group belong to one resource, and are undone together. */
  group?: string;
  /** It puts its group's other steps into effect, so an undo runs it again instead of reversing it. */
  activates?: boolean;
  /** For the handovers of later steps. */
  name?: string;
  /** It makes what must have no namesake, where upstream would allow one. */
  sole?: { kind: string; name: string };
  takes?: Handover[];
  awaits?: Awaited;
  /** It works only on what an earlier step made. So it needs no inverse, and is safe to repeat. */
  within?: boolean;
  /** Later steps change what it makes, which is then no drift. What they have `filled` must be emptied first. */
  builtOn?: "used" | "filled";
  /** It tidies up after the step before it, and so is sent even if that one failed. */
  cleansUp?: boolean;
}

export interface Sequence {
  title: string;
  calls: SequenceCall[];
  /** Send every step before waiting for any. */
  together?: boolean;
  warnings?: string[];
}

/** Several writes on one connection as the steps of one change. */
export interface SequenceOperation<Args = Fields> extends Described<Args> {
  effect: "write" | "destructive";
  billed?: boolean;
  /** Only reads. */
  sequence(context: Context, args: Args): Promise<Sequence>;
}

export type Operation = ReadOperation | WriteOperation | SequenceOperation;

export function defineSequence<Args extends Fields>(operation: SequenceOperation<Args>): SequenceOperation {
  return operation;
}

export function defineRead<Args extends Fields>(
  operation: Omit<ReadOperation<Args>, "effect">,
): ReadOperation {
  return { ...operation, effect: "read" };
}

export function defineWrite<Args extends Fields, State, Receipt>(
  operation: WriteOperation<Args, State, Receipt>,
): WriteOperation {
  return operation;
}
