import { useEffect, useState } from "preact/hooks";
import type { NextCall, Result } from "../../../core/result.ts";
import type { Runnable } from "../../contract.ts";
import { announceChange, callTool, load, rejectPlan } from "../api.ts";
import { useTask } from "../hooks.ts";
import { nameOfCall } from "./acting.tsx";
import { Dialog } from "./controls.tsx";
import { Notice } from "./layout.tsx";
import { Decision, ResultView } from "./result.tsx";

/** Makes a read at once. Of a change it shows a dry run first. */
export function CallDialog({ call, onClose }: { call: NextCall; onClose(): void }) {
  const { tool, args } = call;
  const task = useTask();
  const [result, setResult] = useState<Result>();
  const isPreview = result?.outcome === "planned";

  useEffect(() => {
    task.start(async () => {
      const listed = (await load<Runnable[]>("tools")).find(({ id }) => id === tool);
      setResult(await callTool(tool, listed?.effect === "read" ? args : { ...args, dry_run: true }));
    });
  }, []);

  async function run() {
    setResult(await callTool(tool, args));
    announceChange();
  }
  function close() {
    // The dry run of something destructive has stored a plan, which nobody will now want. It may have run by now.
    if (isPreview && result.change) rejectPlan(result.change).then(announceChange, announceChange);
    onClose();
  }

  return (
    <Dialog title={nameOfCall(call)} onClose={close}>
      {task.error && <Notice tone="bad">{task.error}</Notice>}
      {result ? (
        <ResultView result={result} />
      ) : (
        task.busy && <p class="muted">Looking at the present state…</p>
      )}
      {isPreview && result.change && <Decision plan={result} onDecided={setResult} />}
      {isPreview && !result.change && (
        <footer class="buttons">
          <button type="button" onClick={close}>
            {task.busy ? "Hide" : "Cancel"}
          </button>
          <button
            type="button"
            class="primary"
            aria-busy={task.busy}
            disabled={task.busy}
            onClick={() => task.start(run)}
          >
            {nameOfCall(call)}
          </button>
        </footer>
      )}
    </Dialog>
  );
}
