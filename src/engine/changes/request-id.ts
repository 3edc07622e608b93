import { Problem } from "../../core/problem.ts";
import type { JsonObject, Result } from "../../core/result.ts";
import type { Change, StepRecord } from "../../store/change.ts";
import type { Journal } from "../../store/journal.ts";
import { markAbandoned } from "../journal/lease.ts";
import { deadlineAfter, follow, presentFollowed } from "../run/follow.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { lockCall } from "./call-lock.ts";

/** One call of a write tool. `args` lacks the three options beside it. */
export interface WriteCall {
  tool: string;
  args: JsonObject;
  requestId: string | undefined;
  dryRun: boolean | undefined;
  wait: number | undefined;
}

/** Makes a change. Calls `releaseRequestId` once the change is in the journal, where repeats will find it. */
type Write = (releaseRequestId: () => Promise<void>) => Promise<Result>;

/** Makes `request_id` an idempotency key: a repeat of a call gets the first call's change, and writes nothing. */
export async function oncePerRequestId(
  scope: CallScope,
  call: WriteCall,
  write: Write,
  mayRetry = true,
): Promise<Result> {
  const { requestId } = call;
  if (requestId === undefined) return write(async () => {});

  const lock = await lockCall(scope, `request ${scope.caller.id} ${requestId}`);
  let first: Change | undefined;
  try {
    // Look before any target is resolved, since the first call may have deleted or renamed it.
    first = await findFirstCall(scope, call, requestId);
    if (!first) return await write(lock.release);
  } catch (error) {
    // If this process stalled, its lock has expired and a repeat may have made the change.
    first = lock.isReleased() ? undefined : await findFirstCall(scope, call, requestId);
    if (!first) throw error;
  } finally {
    await lock.release();
  }

  const followed = await follow(scope, first.id, deadlineAfter(call.wait));
  const mayRunAgain = mayRetry && !call.dryRun && !scope.request.signal?.aborted;
  if (mayRunAgain && (await freeIfNeverSent(await scope.engine.journal(), first.id)))
    return oncePerRequestId(scope, call, write, false);
  return presentFollowed(scope, followed);
}

export function requestHashOf({ sealer }: Journal, { tool, args }: WriteCall): string {
  return sealer.digest([tool, args]);
}

/** Throws if the request id was first used with other arguments. */
async function findFirstCall(
  scope: CallScope,
  call: WriteCall,
  requestId: string,
): Promise<Change | undefined> {
  const journal = await scope.engine.journal();
  const first = await journal.getByRequest(scope.caller.id, requestId);
  if (!first || first.requestHash === requestHashOf(journal, call)) return first;
  const message = first.steps.every(({ sealed }) => journal.sealer.opens(sealed))
    ? "which had other arguments. Use a new request_id for a new change."
    : "which was made under an earlier secret, so the two calls cannot be compared. See what it did before you repeat it.";
  throw new Problem("conflict", `This request_id already belongs to ${first.id}, ${message}`, {
    next: [{ tool: "changes", args: { change: first.id } }],
  });
}

/**
 * Frees the request id of a change that ended before it sent anything, so that a retry runs instead of getting the old
 * error forever. Returns whether the call should be made again.
 */
async function freeIfNeverSent(journal: Journal, id: string): Promise<boolean> {
  // The first call's outcome can still be reported if the store has just failed.
  const stored = await journal.get(id).catch(() => undefined);
  if (!stored) return false;
  const change = markAbandoned(stored);
  const isSkipped = ({ progress }: StepRecord) => progress === "skipped";
  const wasUnneeded = ({ verdict }: StepRecord) => verdict?.outcome === "ok" && verdict.untouched;
  const hasEnded = change.phase !== "planned" && !change.runner && !change.stale && !change.undoneBy;
  const sentNothing =
    change.steps.some(isSkipped) && change.steps.every((step) => isSkipped(step) || wasUnneeded(step));
  if (!hasEnded || !sentNothing) return false;
  // If this update loses, another retry has freed the id or the runner has woken up. The next lookup shows which.
  if (change.requestId) await journal.update({ ...change, phase: "closed", requestId: undefined });
  return true;
}
