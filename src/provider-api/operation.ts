import type * as z from "zod";
import type { JsonObject } from "../core/result.ts";
import type { Method } from "../transport/types.ts";
import type { Call, OperationId } from "./call.ts";
import type { Context } from "./context.ts";
import type { Sequence, SequenceCall } from "./sequence.ts";
import type { StoredSchemas } from "./stored.ts";
import type { Check, Prepared, Sent } from "./write.ts";

declare module "zod" {
  interface GlobalMeta {
    /** The argument is the id of a resource of this kind, so callers may also pass a ref or an exact name. */
    kind?: string;
    /** The argument (a string, or each value of a map) may be `{{generate}}` or a secret reference. */
    secret?: boolean;
    /** The argument is a script or config that the provider runs. A plan shows it only to the person who approves. */
    script?: boolean;
    /** The provider requires upper and lower case, digits and symbols in this secret, so `{{generate}}` adds them. */
    mixed?: boolean;
  }
}

/** The part of an operation that `search_operations` shows. */
export interface OperationInfo<Args = JsonObject> {
  /** `<provider>.<verb>_<noun>` */
  id: string;
  summary: string;
  /** The summary and details were written by a bridged MCP server, and are untrusted text. */
  foreign?: boolean;
  /** The full description, if the summary is only its first sentence. */
  details?: string;
  /** Synonyms that an operator might search for. */
  keywords?: string;
  /** The providers that a workflow uses. */
  needs?: string[];
  /** The operations that do the core of a workflow's job, and leave the rest undone. Search puts the workflow first. */
  mainSteps?: OperationId[];
  method: Method;
  /** The route without the API's base path. Placeholders are named after the arguments, and `*` is any other id. */
  path: string;
  /** A `z.strictObject`. */
  args: z.ZodType<Args>;
}

export interface ReadOperation<Args = JsonObject> extends OperationInfo<Args> {
  effect: "read";
  /** The result is text written by third parties, such as a log. */
  untrusted?: boolean;
  /** The result's message, which says what to do with the data. */
  advice?: string;
  /** The result is a list, so the caller is told what `Provider.omits` says is missing from it. */
  lists?: boolean;
  run(context: Context, args: Args): Promise<unknown>;
  /** Run `write`, which has the same id and schema, instead if `when` is true of the unvalidated arguments. */
  becomes?: { when(args: JsonObject): boolean; write: WriteOperation };
}

/** The engine calls `prepare`, `send` and `check` in that order. See "How a write runs" in docs/architecture.md. */
export interface WriteOperation<Args = JsonObject, State = unknown, Receipt = unknown>
  extends OperationInfo<Args> {
  /** The lowest effect that a call can have. `Prepared.dangers` makes a single call destructive. */
  effect: "write" | "destructive";
  /** The operation can start or raise a recurring cost. */
  billed?: boolean;
  /** The kind of the resource that the operation creates, which later calls of a batch can then use by its `name`. */
  creates?: string;
  /** The schemas of `Prepared.state` and of the receipt that `send` returns. */
  stored: StoredSchemas<State, Receipt>;

  /** Reads the current state and describes the change. Runs again before sending if that state may be outdated. */
  prepare(context: Context, args: Args): Promise<Prepared<State>>;
  /**
   * Makes the mutating request, or a few that belong together, such as CaddyUI's write and its sync.
   * No other method gets a context that can write. Returns a receipt for `check` and `undo`, such as a new id.
   */
  send(context: Context, args: Args, state: State): Promise<Receipt>;
  /** Reads the result back once, without sleeping. The engine calls it again while it answers `pending`. */
  check(context: Context, sent: Sent<NoInfer<Args>, State, Receipt>): Promise<Check<Receipt>>;
  undo?: NoInfer<Undo<Args, State, Receipt>>;

  /**
   * Returns steps to run in place of this write, for a target that needs more than one request. Only reads.
   * The steps may include this operation, and are not expanded again.
   */
  expand?(context: Context, args: Args): Promise<SequenceCall[] | undefined>;
  /** Validates a `foreseen` step as far as that is possible without its target, and returns its dangers. */
  foresee?(context: Context, args: Args): Promise<string[]>;
  /** Picks from a receipt the secrets that the provider shows only once. They are kept for `stackhand reveal`. */
  issued?(receipt: NoInfer<Receipt>): Record<string, string>;
  /** Lists the old values of replaced variables, so that logs mask them, if the state and the undo do not show them. */
  replaces?(state: NoInfer<State>): [name: string, value: string][];

  /** The longest pause between checks, if the provider's rate limit is too low for the default of 3 s. */
  maxPollMs?: number;
  /** How long `send` waits for its reply, if the provider needs more than the connection's timeout. */
  replyTimeoutMs?: number;
  /** Once `send` has taken longer than the connection's timeout, the call may return `accepted` while it goes on. */
  outlastsCall?: boolean;
  /** The provider replies before reads show the write, so the resource stays locked while `check` is `pending`. */
  eventuallyConsistent?: boolean;
  /** The provider supports cancellation, so a caller who cancels the call also cancels `send`. */
  cancellable?: boolean;
  /** Sending the write twice does no more than sending it once, so a resume repeats it after a failure. */
  idempotent?: boolean;
  /** Operations with the opposite effect. While one is pending on the target, an `unchanged` call is refused. */
  conflictsWith?: OperationId[];
  /** Only an undo may run the operation, because it trusts its arguments to come from the journal. */
  undoOnly?: boolean;
  /** Refuse the call while an earlier write has left its target `halfDone`. */
  blockedByHalfDone?: boolean;
}

export interface Undo<Args, State, Receipt> {
  /** The inverse: the calls that restore the earlier state, in order. Empty if there is nothing to undo. */
  calls(sent: Sent<Args, State, Receipt>): (Call & Pick<SequenceCall, "foreseen" | "within" | "cleansUp">)[];
  /** Describes how the resource has changed since the write, if it has. The engine then refuses the undo. */
  drift(context: Context, sent: Sent<Args, State, Receipt>): Promise<string | undefined>;
  /** Adjusts the undo of a step that `activates` others. By default an undo runs that step again. */
  reactivate?(context: Context, sent: Sent<Args, State, Receipt>): Promise<Reactivation>;
}

export interface Reactivation {
  /** A call that comes closer to the earlier state than repeating the write would. */
  call?: Call;
  /** A sentence that says what the undo does not restore. */
  leaves?: string;
}

/** Several writes on one connection, run as the steps of one change. */
export interface SequenceOperation<Args = JsonObject> extends OperationInfo<Args> {
  effect: "write" | "destructive";
  billed?: boolean;
  /** Works out the steps. Only reads. */
  sequence(context: Context, args: Args): Promise<Sequence>;
}

export type Operation = ReadOperation | WriteOperation | SequenceOperation;

export function defineRead<Args extends JsonObject>(
  operation: Omit<ReadOperation<Args>, "effect">,
): ReadOperation {
  return { ...operation, effect: "read" };
}

export function defineWrite<Args extends JsonObject, State, Receipt>(
  operation: WriteOperation<Args, State, Receipt>,
): WriteOperation {
  return operation;
}

export function defineSequence<Args extends JsonObject>(
  operation: SequenceOperation<Args>,
): SequenceOperation {
  return operation;
}
