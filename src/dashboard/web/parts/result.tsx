import { useState } from "preact/hooks";
import { isFields, type Result, type Unchecked } from "../../../core/result.ts";
import { announceChange, callTool, rejectPlan } from "../api.ts";
import { counted, sentence } from "../format.ts";
import { useTask } from "../hooks.ts";
import { CallButton } from "./acting.tsx";
import { Consequences } from "./consequences.tsx";
import { submitting } from "./controls.tsx";
import { Notice } from "./layout.tsx";
import { Badge, Linked } from "./marks.tsx";
import { Value } from "./value.tsx";

interface ResultProps {
  result: Result;
  showsChange?: boolean;
  showsOutcome?: boolean;
}

/** Whatever a tool answered. A plan's own words are for an agent, so they are left out. */
export function ResultView({ result, showsChange = true, showsOutcome = true }: ResultProps) {
  const { outcome, message, change, data, unchecked, next = [] } = result;
  const isPlan = outcome === "planned";
  const shownElsewhere = (tool: string) => isPlan || (tool === "changes" && !showsChange);
  const calls = next.filter(({ tool }) => !shownElsewhere(tool));
  return (
    <div class="stack">
      {!isPlan && (showsOutcome || message) && (
        <p class="verdict" role="status">
          {showsOutcome && <Badge>{outcome}</Badge>}
          <span>{message}</span>
          {change && showsChange && <Linked text={change} />}
        </p>
      )}
      {isFields(data) && (isPlan || change) ? (
        <Consequences data={data} />
      ) : (
        data !== undefined && <Value value={data} />
      )}
      <NotChecked entries={unchecked} />
      {calls.length > 0 && (
        <div class="buttons">
          {calls.map((call, index) => (
            <CallButton key={index} call={call} />
          ))}
        </div>
      )}
    </div>
  );
}

export function NotChecked({ entries = [] }: { entries?: Unchecked[] }) {
  if (entries.length === 0) return null;
  return (
    <details class="unchecked" open={entries.some(({ reason }) => reason)}>
      <summary>{counted(entries.length, "thing")} could not be checked</summary>
      <ul class="plain">
        {entries.map(({ source, message }, index) => (
          <li key={index}>
            <span class="mono">{source}</span> {message}
          </li>
        ))}
      </ul>
    </details>
  );
}

/** A person's yes or no to a stored plan. */
export function Decision({ plan, onDecided }: { plan: Result; onDecided?(result: Result): void }) {
  const { change = "", confirm = "", data } = plan;
  const task = useTask();
  const [isRejecting, setRejecting] = useState(false);
  const [refusal, setRefusal] = useState<string>();

  async function approve() {
    const result = await callTool("apply", { change, confirm });
    if (result.outcome === "refused" || !result.change) setRefusal(result.message);
    else onDecided?.(result);
    announceChange();
  }
  async function reject(values: FormData) {
    await rejectPlan(change, String(values.get("reason")));
    onDecided?.({ outcome: "refused", message: "The plan is rejected. Nothing has changed.", change });
    announceChange();
  }

  const problem = task.error ?? refusal;
  const isDestructive = isFields(data) && data.effect === "destructive";
  return (
    <form class="decision" onSubmit={submitting((values) => task.start(() => reject(values)))}>
      {problem && <Notice tone="bad">{problem}</Notice>}
      {isRejecting ? (
        <input
          name="reason"
          aria-label="Reason"
          placeholder="Why not? The agent reads this."
          maxLength={500}
          ref={focus}
        />
      ) : (
        <p>{sentence(confirm)}?</p>
      )}
      <div class="buttons">
        <button type="button" disabled={task.busy} onClick={() => setRejecting(!isRejecting)}>
          {isRejecting ? "Back" : "Reject"}
        </button>
        {isRejecting ? (
          <button key="reject" type="submit" class="primary" disabled={task.busy}>
            Reject the plan
          </button>
        ) : (
          <button
            key="approve"
            type="button"
            class={isDestructive ? "danger" : "primary"}
            aria-busy={task.busy}
            disabled={task.busy}
            onClick={() => task.start(approve)}
          >
            Approve and run
          </button>
        )}
      </div>
    </form>
  );
}

function focus(input: HTMLInputElement | null): void {
  input?.focus();
}
