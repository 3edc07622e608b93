import type { Effect } from "../core/capability.ts";
import type { Permissions } from "../core/permissions.ts";
import type { Price } from "../core/price.ts";
import type { JsonObject, NextCall, Outcome, Reason, Unchecked, Verification } from "../core/result.ts";

// These shapes are stored as JSON. A later format may add to them, and needs a migration for anything else.

export interface Verdict {
  outcome: Exclude<Outcome, "planned">;
  message: string;
  /** Follows `message` until a later step has put this one into effect. */
  untilActivated?: string;
  verification?: Verification;
  reason?: Reason;
  /** Whether reading back again could change it: `soon` is worth waiting for, `later` only worth asking. */
  recheck?: "soon" | "later";
  /** Upstream is provably as it was before the step. */
  untouched?: boolean;
  /** The step stopped midway, and lost something that only its undo brings back. */
  halfDone?: boolean;
  data?: JsonObject;
  unchecked?: Unchecked[];
  next?: NextCall[];
}

export interface ShownDifference {
  field: string;
  before: unknown;
  after: unknown;
}

/** One mutating request. Everything but `sealed` is redacted. */
export interface StepRecord {
  connection: string;
  /** Where the connection pointed, since another process may use the same name for another upstream. */
  address: string;
  operation: string;
  title: string;
  target?: string;
  diff: ShownDifference[];
  dangers: string[];
  warnings: string[];
  affects: string[];
  price?: Price;
  /** Steps with the same group belong to one resource, and are undone together. */
  group?: string;
  /** It puts its group's other steps into effect, so an undo runs it again instead of reversing it. */
  activates?: boolean;
  /** It only tidies up, so what the change found out is in an earlier step. */
  cleansUp?: boolean;
  /** It works only on what an earlier step made, so undoing that step undoes it too. */
  within?: boolean;
  /** Why it cannot be undone. */
  irreversible?: string;
  /** It changed something that an undo can put back. */
  reversible?: boolean;
  /** `sending` is recorded before the request leaves, so after a crash it means "may have been sent". */
  progress: "unsent" | "sending" | "sent" | "skipped";
  verdict?: Verdict;
  /** The names of the secrets, generated here or issued by upstream, that `sealed` holds. */
  generated: string[];
  sealed: string;
}

/** What else depends on a change's targets. */
export interface Impact {
  /** Only a caller who reaches all of these may read the sentences. */
  connections: string[];
  /** And who is allowed these, which list what they name. */
  operations?: string[];
  sentences: string[];
  unchecked?: Unchecked[];
}

/** The refs of all that ran on or behind a plan's targets, as far as its caller could see. */
export interface KnownDependents extends Pick<Permissions, "connections" | "allow"> {
  refs: string[];
}

export interface ChangeRecord {
  tool: string;
  title: string;
  effect: Effect;
  /** Why it is destructive, beyond what its steps say. */
  dangers: string[];
  /** Why its bill needs a plan. */
  overLimit?: string;
  /** All steps are sent before any is waited for. */
  together: boolean;
  fingerprint: string;
  /** Only a plan has one. */
  confirm?: string;
  /** Why a plan can no longer run. */
  stale?: string;
  /** It is stale because a person said no. */
  rejected?: boolean;
  approvedBy?: "person" | "caller";
  undoes?: string;
  /** The change whose finished steps this one begins with. */
  resumes?: string;
  /** It is a workflow. */
  resumable?: boolean;
  impact?: Impact;
  /** Absent if the plan says that it could not check them. */
  dependents?: KnownDependents;
  steps: StepRecord[];
}

export interface Change extends ChangeRecord {
  id: string;
  caller: string;
  createdAt: number;
  requestId?: string;
  requestHash?: string;
  /** `open` while a step may still be sent or read back. */
  phase: "planned" | "open" | "closed";
  /** The lease under which this change may be written to, and until when its holder is presumed alive. */
  runner?: string;
  leaseUntil: number;
  version: number;
  /** The undo that was last begun or, marked by `resumedAs`, the change that took it over. */
  undoneBy?: string;
}
