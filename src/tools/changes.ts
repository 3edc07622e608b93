import * as z from "zod";
import { hasReason, Problem } from "../core/problem.ts";
import { parseRef } from "../core/ref.ts";
import { isJsonObject, type JsonObject, type Result, toTable } from "../core/result.ts";
import { formerTargets } from "../engine/journal/former-targets.ts";
import { summarise } from "../engine/journal/outcome.ts";
import { isUndoable, successorOf } from "../engine/journal/successor.ts";
import { decodeCursor, encodeCursor } from "../engine/output/cursor.ts";
import { AIM_BYTES, takeWithin } from "../engine/output/fit-result.ts";
import {
  describeLoss,
  findLostStepsAround,
  type LostStep,
  redoCall,
} from "../engine/queries/lost-changes.ts";
import { resolveTarget } from "../engine/resolve/targets.ts";
import { deadlineAfter, follow, presentFollowed } from "../engine/run/follow.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import { loadChange, visibleTo } from "../engine/runtime/change-visibility.ts";
import type { Change } from "../store/change.ts";
import type { ChangeFilter, Journal } from "../store/journal.ts";
import { type Answer, cursor, defineTool, text, wait } from "./tool.ts";

const PAGE_ROWS = 20;

export const changes = defineTool({
  name: "changes",
  needs: "read",
  description:
    "The journal, newest first. With a change id: that change, waiting for it if it is still running.",
  positional: ["change"],
  args: z.strictObject({ change: text.optional(), target: text.optional(), cursor, wait }),

  async run(scope, { change, target, cursor, wait }) {
    if (change === undefined) return listChanges(scope, target, cursor);
    if (target !== undefined) throw new Problem("invalid_arguments", 'Pass either "change" or "target".');
    const followed = await follow(scope, change, deadlineAfter(wait));
    const lost = await findLostStepsAround(scope, [followed.change]);
    const own = lost.filter((step) => step.change.id === change);
    const shown = withLosses(await presentFollowed(scope, followed), own);
    // The provider's text was redacted when it was stored, and the rest is this caller's own input.
    if (followed.change.caller === scope.caller.id) scope.echoes.add(shown);
    return { ...shown, paging: { query: change, cursor } };
  },
});

/** The outcome stays what it was when the change ran. */
function withLosses(result: Result, lost: LostStep[]): Result {
  const [first] = lost;
  if (!first) return result;
  const choices = "stack.redo_change makes it again, and undo stops it from being reported.";
  return {
    ...result,
    message: `${lost.map(describeLoss).join(" ")} ${choices} When it ran: ${result.message}`,
    data: { lost: true, ...(isJsonObject(result.data) && result.data) },
    next: [redoCall(first), { tool: "undo", args: { change: first.change.id } }],
  };
}

async function listChanges(
  scope: CallScope,
  target: string | undefined,
  cursor: string | undefined,
): Promise<Answer> {
  const journal = await scope.engine.journal();
  const visible = await visibleTo(scope);
  const filter = { ...visible, target: target && (await journalRef(scope, visible, target)) };
  const [last] = cursor === undefined ? [] : decodeCursor([target], cursor);
  scope.echoes.add(last);
  const before = last === undefined ? undefined : await loadChange(scope, last);
  const found = await journal.list({ ...filter, before }, PAGE_ROWS + 1);

  // A change that a crash or a short wait left open is read back before it is listed.
  const current = await Promise.all(
    found
      .slice(0, PAGE_ROWS)
      .map(async (change) => (change.phase === "open" ? (await follow(scope, change.id, 0)).change : change)),
  );
  const lost = (await findLostStepsAround(scope, current)).filter(({ change }) =>
    current.some(({ id }) => id === change.id),
  );
  const lostIds = new Set(lost.map(({ change }) => change.id));
  const [firstLost] = lost;
  const columns = ["change", "at", "tool", "title", "outcome", "undoable", ...(firstLost ? ["lost"] : [])];
  const rows = takeWithin(
    await Promise.all(
      current.map(async (change) => ({ ...(await rowOf(journal, change)), lost: lostIds.has(change.id) })),
    ),
    AIM_BYTES - 1000,
  );
  scope.echoes.add(current.filter(({ caller }) => caller === scope.caller.id).map(({ title }) => title));
  const oldest = current[rows.length - 1];
  return {
    outcome: "ok",
    message:
      firstLost &&
      `Lost, as by a reload or a restart: ${[...lostIds].join(", ")}. stack.redo_change makes a change again.`,
    data: toTable(rows, columns),
    next: firstLost && [redoCall(firstLost)],
    total: await journal.count(filter),
    cursor: oldest && found.length > rows.length ? encodeCursor([target], [oldest.id]) : undefined,
  };
}

/** A ref that is in the journal is not resolved, since its resource may have been deleted. */
async function journalRef(scope: CallScope, visible: ChangeFilter, target: string): Promise<string> {
  const journal = await scope.engine.journal();
  if (parseRef(target) && (await journal.count({ ...visible, target })) > 0) return target;
  try {
    return (await resolveTarget(scope, target, { forWrite: false })).ref;
  } catch (error) {
    if (!hasReason(error, "not_found")) throw error;
    const refs = await formerTargets(journal, visible, target);
    const [ref, other] = refs;
    if (!ref) throw error;
    if (!other) return ref;
    throw new Problem(
      "ambiguous",
      `${refs.length} resources were once called "${target}". Pass the ref of one of them.`,
      {
        data: toTable(refs.map((each) => ({ ref: each }))),
      },
    );
  }
}

async function rowOf(journal: Journal, change: Change): Promise<JsonObject> {
  return {
    change: change.id,
    at: `${new Date(change.createdAt).toISOString().slice(0, 19)}Z`,
    tool: change.tool,
    title: change.title,
    outcome: summarise(change).outcome,
    undoable: isUndoable(change, await successorOf(journal, change)),
  };
}
