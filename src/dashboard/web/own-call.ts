import { useEffect, useRef, useState } from "preact/hooks";
import type { NextCall, Result } from "../../core/result.ts";
import { announceChange, callTool, rejectPlan } from "./api.ts";

/**
 * The operator's own call, and its answer. A plan that it made is withdrawn once it is replaced, cancelled or out of
 * sight, or it would wait among the agents' plans.
 */
export function useOwnCall() {
  const [last, setLast] = useState<{ call: NextCall; result: Result }>();
  const undecided = useRef<string | undefined>(undefined);
  const isGone = useRef(false);
  useEffect(
    () => () => {
      isGone.current = true;
      void withdraw();
    },
    [],
  );

  async function withdraw(): Promise<void> {
    const plan = undecided.current;
    undecided.current = undefined;
    if (plan) await rejectPlan(plan).then(announceChange, announceChange);
  }

  function cancel(): Promise<void> {
    setLast(undefined);
    return withdraw();
  }

  async function run(call: NextCall): Promise<void> {
    const isNextPage = call.args.cursor !== undefined;
    if (!isNextPage) await cancel();
    const result = await callTool(call.tool, call.args);
    // `changes` shows a plan that may be anyone's.
    if (result.outcome === "planned" && call.tool !== "changes") undecided.current = result.change;
    if (isGone.current) return withdraw();
    setLast({ call, result });
    if (result.change) announceChange();
  }

  /** The gateway checks an approved plan again before it starts, and a withdrawal could overtake that. */
  async function followApproval(applying: Promise<Result>): Promise<void> {
    const plan = undecided.current;
    undecided.current = undefined;
    try {
      const result = await applying;
      setLast((shown) => (shown?.result.change === result.change ? shown && { ...shown, result } : shown));
    } catch (error) {
      undecided.current ??= plan;
      throw error;
    }
  }

  return { last, run, cancel, followApproval };
}
