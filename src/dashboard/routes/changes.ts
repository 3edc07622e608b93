import { Hono } from "hono";
import * as z from "zod";
import { rejectPlan } from "../../engine/changes/reject.ts";
import { markAbandoned } from "../../engine/journal/lease.ts";
import { summarise, whyStale } from "../../engine/journal/outcome.ts";
import { isUndoable, successorOf } from "../../engine/journal/successor.ts";
import { follow, presentFollowed } from "../../engine/run/follow.ts";
import { LOCAL_AGENT } from "../../engine/runtime/caller.ts";
import { loadChange } from "../../engine/runtime/change-visibility.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import type { App } from "../../gateway/listen.ts";
import type { Change } from "../../store/change.ts";
import type { Store } from "../../store/store.ts";
import type { AuditRow, ChangeDetail, ChangePage, ChangeRow } from "../contract.ts";
import { auditAction, bodyOf, OPERATOR, operatorScope } from "../operator.ts";

const PAGE_ROWS = 30;
const MAX_WAITING = 100;
const AUDIT_ROWS = 200;

export function changeRoutes(gateway: Gateway): App {
  const { store } = gateway;
  const app: App = new Hono();

  app.get("/plans", async (c) => {
    const plans = await store.journal.list({ phase: "planned" }, MAX_WAITING);
    const rowOf = await describer(store);
    return c.json(await Promise.all(plans.filter((plan) => !whyStale(plan)).map(rowOf)));
  });

  app.get("/changes", async (c) => {
    const { before, target } = c.req.query();
    const last = before ? await loadChange(operatorScope(gateway), before) : undefined;
    const found = await store.journal.list({ before: last, target }, PAGE_ROWS + 1);
    const rowOf = await describer(store);
    const shown = found.slice(0, PAGE_ROWS);
    const listed = shown.filter((change) => !isCancelledDraft(change)).map(markAbandoned);
    const page: ChangePage = {
      changes: await Promise.all(listed.map(rowOf)),
      next: found.length > PAGE_ROWS ? shown.at(-1)?.id : undefined,
    };
    return c.json(page);
  });

  app.get("/changes/:id", async (c) => {
    const scope = operatorScope(gateway);
    const followed = await follow(scope, c.req.param("id"), Date.now());
    const rowOf = await describer(store);
    const detail: ChangeDetail = {
      ...(await rowOf(followed.change)),
      result: await presentFollowed(scope, followed, "approver"),
    };
    return c.json(scope.redactor.value(detail));
  });

  app.post("/changes/:id/reject", async (c) => {
    const { reason } = await bodyOf(c, { reason: z.string().max(500).optional() });
    const { id } = await rejectPlan(operatorScope(gateway), c.req.param("id"), reason);
    auditAction(gateway, c, "reject", undefined, id);
    return c.json({});
  });

  app.get("/audit", async (c) => {
    const rows: AuditRow[] = await store.audit.list({ name: c.req.query("name"), limit: AUDIT_ROWS });
    return c.json(rows);
  });
  return app;
}

/** A plan left by an operator who opened a dialog and then cancelled it. */
function isCancelledDraft({ caller, rejected }: Change): boolean {
  return caller === OPERATOR.id && rejected === true;
}

async function describer(store: Store): Promise<(change: Change) => Promise<ChangeRow>> {
  const names = new Map([
    [LOCAL_AGENT.id, "this machine"],
    [OPERATOR.id, "the dashboard"],
    ...(await store.keys.list()).map(({ id, name }) => [`key:${id}`, name] as const),
  ]);
  return async (change) => {
    const successor = await successorOf(store.journal, change);
    return {
      id: change.id,
      at: change.createdAt,
      title: change.title,
      by:
        names.get(change.caller) ??
        (change.caller.startsWith("key:") ? "a revoked key" : "a caller's own token"),
      state: stateOf(change),
      effect: change.effect,
      undoable: isUndoable(change, successor),
      undone: successor.state === "undone",
      approvedByPerson: change.approvedBy === "person",
    };
  };
}

function stateOf(change: Change): ChangeRow["state"] {
  if (change.rejected) return "rejected";
  return whyStale(change) ? "expired" : summarise(change).outcome;
}
