import type { Call } from "../../provider-api/call.ts";
import type { WriteOperation } from "../../provider-api/operation.ts";
import type { SequenceCall } from "../../provider-api/sequence.ts";
import type { Prepared } from "../../provider-api/write.ts";
import type { Change, StepRecord } from "../../store/change.ts";
import type { SealedStep } from "../journal/sealed-step.ts";
import type { ConnectionHandle } from "../runtime/connection-handle.ts";

// A write takes these forms in turn: an Intent of StepRequests, then a Draft of PreparedSteps, then a Change in the
// journal, whose steps are loaded as RunningSteps.

/** The steps that a write tool, a workflow or an undo asks for. Targets are resolved, and nothing is prepared yet. */
export interface Intent {
  steps: StepRequest[];
  /** Defaults to the steps' titles, joined. */
  title?: string;
  /** Send all steps before waiting for any of them. */
  together?: boolean;
  /** Warnings about the change as a whole. */
  warnings?: string[];
  /** The ids and names of what it removes because nothing else uses them. No other call of a batch may name one. */
  removesUnused?: string[];
  /** It replaces a secret in everything that holds it now. In a batch, no edit may come before it. */
  findsHolders?: boolean;
  /** The id of the change that this one undoes. */
  undoes?: string;
  /** The id of the change that this one continues. */
  resumes?: string;
  /** The steps of that change that are carried over as they are: the finished ones, and any half-done one. */
  done?: RunningStep[];
  /** The change is a workflow, which `stack.resume_change` can continue. */
  resumable?: boolean;
}

/** One step of an intent. All keys but `handle` and `generated` are stored in the journal, and cannot be renamed. */
export interface StepRequest extends SequenceCall, Pick<StepRecord, "target"> {
  handle: ConnectionHandle;
  /** The arguments come from the journal, so text that looks like a secret reference or a mask is sent as it is. */
  literal?: boolean;
  /** The step is part of an undo. It writes earlier values, which the caller may not be allowed to see. */
  restores?: boolean;
  /** The step undoes the caller's own non-destructive step, so `removal` and `rawDangers` are waived. */
  undoesOwn?: boolean;
  /** The inverse call that this step came from. One inverse may be expanded into several steps. */
  inverse?: Call;
  /** Hide the warnings of this step's inverse: they tell of leftovers, which the undo of an earlier step deletes. */
  undoneQuietly?: boolean;
  /** Hide this step's warnings. Set on the inverse of a step that is `undoneQuietly`. */
  quiet?: boolean;
  /** Warnings about the whole change. Unlike `Intent.warnings`, they are still shown after an `apply` or a resume. */
  warnings?: string[];
  /** The next step changes the same site. So this one is not probed, and its undo is prepared after that step's. */
  followedUp?: boolean;
  /** Which call of a batch the step came from, counted from 1. */
  call?: number;
  /** The secrets in `args` that were generated for the change that this one resumes. */
  generated?: Record<string, string>;
}

/** A step in memory, with everything needed to send it, check it or undo it. */
export interface RunningStep {
  handle: ConnectionHandle;
  operation: WriteOperation;
  /** The redacted part, which the journal stores as plain JSON. */
  record: StepRecord;
  /** The part with secrets, which the journal stores encrypted. */
  sealed: SealedStep;
  /** When the current streak of failed read-backs began. */
  failingSince?: number;
}

/** A step that this process has just prepared. The extra fields are not stored. */
export interface PreparedStep extends RunningStep, Pick<Prepared, "hidesWildcard"> {
  interrupts: boolean;
  /** The values that a plan's fingerprint is made of: if any changes, the plan is stale. They include secrets. */
  premise: unknown;
  /** The part of `premise` that was read from the provider. */
  observed?: unknown;
}

/** A change that is prepared and not yet in the journal. `change.steps` holds the `record` of each step. */
export interface Draft {
  change: Change;
  steps: PreparedStep[];
}
