import { useState } from "preact/hooks";
import { isJsonObject, type Result } from "../../../core/result.ts";
import { announceChange, callTool, rejectPlan } from "../api.ts";
import { sentence } from "../format.ts";
import { useTask } from "../hooks.ts";
import { submitting } from "./controls.tsx";
import { GuardedButton } from "./guarded-button.tsx";
import { Notice } from "./layout.tsx";

interface Props {
  plan: Result;
  onApproving?(applying: Promise<Result>): Promise<void>;
  /** Set for the operator's own plan, which is cancelled without giving a reason. */
  onCancel?(): void;
}

/** The buttons that approve or reject a plan. */
export function Decision({ plan, onApproving, onCancel }: Props) {
  const { change = "", confirm = "", data } = plan;
  const { busy, error, start } = useTask();
  const [isRejecting, setRejecting] = useState(false);

  async function apply() {
    const result = await callTool("apply", { change, confirm }).finally(announceChange);
    if (!result.change) throw new Error(result.message);
    return result;
  }
  const approve = () => (onApproving ? onApproving(apply()) : apply());
  const reject = (values: FormData) =>
    rejectPlan(change, String(values.get("reason"))).finally(announceChange);

  const problem = error && <Notice tone="bad">{error}</Notice>;
  if (isRejecting) {
    return (
      <form class="decision" onSubmit={submitting((values) => start(() => reject(values)))}>
        {problem}
        <input
          name="reason"
          aria-label="Reason"
          placeholder="Why not? The agent reads this."
          maxLength={500}
          ref={focus}
        />
        <div class="buttons">
          <GuardedButton onClick={() => setRejecting(false)}>Back</GuardedButton>
          <GuardedButton type="submit" class="primary" disabled={busy}>
            Reject the plan
          </GuardedButton>
        </div>
      </form>
    );
  }
  const isDestructive = isJsonObject(data) && data.effect === "destructive";
  return (
    <div key={change} class="decision">
      {problem}
      <p>{sentence(confirm)}?</p>
      <div class="buttons">
        <GuardedButton disabled={busy} onClick={onCancel ?? (() => setRejecting(true))}>
          {onCancel ? "Cancel" : "Reject"}
        </GuardedButton>
        <GuardedButton
          class={isDestructive ? "danger" : "primary"}
          aria-busy={busy}
          disabled={busy}
          onClick={() => start(approve)}
        >
          {busy ? "Running…" : "Approve and run"}
        </GuardedButton>
      </div>
    </div>
  );
}

function focus(input: HTMLInputElement | null): void {
  input?.focus();
}
