import { useEffect } from "preact/hooks";
import type { NextCall } from "../../../core/result.ts";
import { useTask } from "../hooks.ts";
import { useOwnCall } from "../own-call.ts";
import { nameOfCall } from "./acting.tsx";
import { Dialog } from "./controls.tsx";
import { Decision } from "./decision.tsx";
import { Notice } from "./layout.tsx";
import { ResultView } from "./result.tsx";

/** Makes the call at once, which is safe: a person's change is always answered with a plan. */
export function CallDialog({ call, onClose }: { call: NextCall; onClose(): void }) {
  const task = useTask();
  const { last, run, followApproval } = useOwnCall();
  const result = last?.result;
  useEffect(() => void task.start(() => run(call)), []);

  return (
    <Dialog title={nameOfCall(call)} onClose={onClose}>
      {task.error && <Notice tone="bad">{task.error}</Notice>}
      {task.busy && (
        <p class="muted" aria-busy="true">
          Reading the current state…
        </p>
      )}
      {result && <ResultView result={result} />}
      {result?.outcome === "planned" && (
        <Decision plan={result} onApproving={followApproval} onCancel={onClose} />
      )}
    </Dialog>
  );
}
