import { useEffect, useState } from "preact/hooks";
import type { NextCall, Result } from "../../../core/result.ts";
import { announceChange, callTool, rejectPlan } from "../api.ts";
import { useTask } from "../hooks.ts";
import { nameOfCall } from "./acting.tsx";
import { Dialog } from "./controls.tsx";
import { Decision } from "./decision.tsx";
import { Notice } from "./layout.tsx";
import { ResultView } from "./result.tsx";

/** Makes the call at once, which is safe: a person's change is always answered with a plan. */
export function CallDialog({ call, onClose }: { call: NextCall; onClose(): void }) {
  const task = useTask();
  const [result, setResult] = useState<Result>();
  useEffect(() => void task.start(() => callTool(call.tool, call.args).then(setResult)), []);

  function close() {
    // Or it would wait among the agents' plans. If it is running by now, this is refused.
    if (result?.outcome === "planned" && result.change)
      rejectPlan(result.change).then(announceChange, announceChange);
    onClose();
  }

  return (
    <Dialog title={nameOfCall(call)} onClose={close}>
      {task.error && <Notice tone="bad">{task.error}</Notice>}
      {task.busy && (
        <p class="muted" aria-busy="true">
          Looking at the present state…
        </p>
      )}
      {result && <ResultView result={result} />}
      {result?.outcome === "planned" && <Decision plan={result} onDecided={setResult} onCancel={close} />}
    </Dialog>
  );
}
