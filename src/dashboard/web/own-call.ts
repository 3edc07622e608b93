import { useEffect, useRef, useState } from "preact/hooks";
import type { NextCall, Result } from "../../core/result.ts";
import { announceChange, callTool, rejectPlan } from "./api.ts";

/**
 * Runs the operator's call and holds its result. A plan that the call made is withdrawn once it is replaced, cancelled,
 * outdated or no longer shown, so that it does not wait among the agents' plans.
 */
export function useOwnCall() {
  const [last, setLast] = useState<{ call: NextCall; result: Result }>();
  const undecided = useRef<string | undefined>(undefined);
  const [isOutdated, setOutdated] = useState(false);
  const [isApplying, setApplying] = useState(false);
  /** Counts the calls to `outdate`, so that a call in flight can detect one. */
  const revision = useRef(0);
  useEffect(() => outdate, []);

  /** Call when the form changes or unmounts. A result stays on the page, but a plan is withdrawn. */
  function outdate(): void {
    revision.current++;
    if (undecided.current) setOutdated(true);
    setLast((shown) => (shown?.result.outcome === "planned" ? undefined : shown));
    void withdraw();
  }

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
    const asked = revision.current;
    setOutdated(false);
    if (!isNextPage) await cancel();
    const result = await callTool(call.tool, call.args);
    // `changes` shows a plan that may be anyone's.
    if (result.outcome === "planned" && call.tool !== "changes") undecided.current = result.change;
    if (result.outcome === "planned" && revision.current !== asked) return outdate();
    setLast({ call, result });
    if (result.change) announceChange();
  }

  /** Stops tracking the plan while it is applied, since a withdrawal could overtake the gateway's re-check. */
  async function followApproval(applying: Promise<Result>): Promise<void> {
    const plan = undecided.current;
    undecided.current = undefined;
    setApplying(true);
    try {
      const result = await applying;
      setLast((shown) => (shown?.result.change === result.change ? shown && { ...shown, result } : shown));
    } catch (error) {
      undecided.current ??= plan;
      throw error;
    } finally {
      setApplying(false);
    }
  }

  return { last, isOutdated, isApplying, run, cancel, outdate, followApproval };
}
