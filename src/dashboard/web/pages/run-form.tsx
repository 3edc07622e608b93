import { useEffect, useRef, useState } from "preact/hooks";
import type { NextCall, Result } from "../../../core/result.ts";
import type { Runnable } from "../../contract.ts";
import { argumentsOf, formFieldsOf } from "../form-fields.ts";
import { useTask } from "../hooks.ts";
import { useOwnCall } from "../own-call.ts";
import { Choice, submitting } from "../parts/controls.tsx";
import { Decision } from "../parts/decision.tsx";
import { Card, Notice } from "../parts/layout.tsx";
import { Badge } from "../parts/marks.tsx";
import { ResultView } from "../parts/result.tsx";
import { FormFields } from "../parts/schema-form.tsx";
import { Json } from "../parts/value.tsx";

/** Hidden arguments: a person always gets a plan first, and paging has a button. */
const HIDDEN_ARGUMENTS = ["dry_run", "cursor"];

export function RunForm({ runnable }: { runnable: Runnable }) {
  const { id, summary, effect, schema, connections } = runnable;
  const isOperation = id.includes(".");
  const fields = formFieldsOf(schema).filter(({ name }) => isOperation || !HIDDEN_ARGUMENTS.includes(name));
  const [connection, setConnection] = useState("");
  const { last, isOutdated, isApplying, run, cancel, outdate, followApproval } = useOwnCall();
  const { busy, error, start } = useTask();

  function chooseConnection(name: string) {
    if (name !== connection) outdate();
    setConnection(name);
  }

  async function submit(values: FormData) {
    const args = argumentsOf(fields, (name) => String(values.get(name) ?? ""));
    if (!isOperation) return run({ tool: id, args });
    const tool = effect === "read" ? "read_operation" : "write_operation";
    return run({ tool, args: { operation: id, args, connection: connection || undefined } });
  }

  return (
    <>
      <Card title={id} actions={<Badge>{effect}</Badge>}>
        <p class="muted">{summary}</p>
        <form onInput={outdate} onSubmit={submitting((values) => start(() => submit(values)))}>
          <fieldset class="stack" disabled={isApplying}>
            {connections && (
              <Choice
                name="Connection"
                options={connections}
                value={connection}
                onChange={chooseConnection}
              />
            )}
            <FormFields fields={fields} />
            {error && <Notice tone="bad">{error}</Notice>}
            {isOutdated && (
              <Notice tone="info">The form has changed, so its plan was withdrawn. Review it again.</Notice>
            )}
            <div class="buttons">
              <button type="submit" class="primary" aria-busy={busy} disabled={busy}>
                {effect === "read" || id === "apply" ? "Run" : "Review"}
              </button>
            </div>
          </fieldset>
        </form>
      </Card>
      {last && (
        <Answer
          result={last.result}
          onApproving={followApproval}
          onCancel={() => start(cancel)}
          onMore={(cursor) => start(() => run(continuation(last.call, last.result, cursor)))}
        />
      )}
    </>
  );
}

/** The call for the next page. A write is never repeated for that: its result is read from the journal. */
function continuation({ tool, args }: NextCall, { change }: Result, cursor: string): NextCall {
  return change ? { tool: "changes", args: { change, cursor } } : { tool, args: { ...args, cursor } };
}

interface AnswerProps {
  result: Result;
  onApproving(applying: Promise<Result>): Promise<void>;
  onCancel(): void;
  onMore(cursor: string): void;
}

function Answer({ result, onApproving, onCancel, onMore }: AnswerProps) {
  const [form, setForm] = useState("Formatted");
  const { outcome, change, cursor } = result;
  const forms = <Choice name="Form" options={["Formatted", "JSON"]} value={form} onChange={setForm} />;
  const body = useRef<HTMLDivElement>(null);
  useEffect(() => {
    body.current?.parentElement?.scrollIntoView({ block: "nearest" });
    // The button that led here was disabled meanwhile, and so lost the focus.
    if (document.activeElement === document.body) body.current?.focus({ preventScroll: true });
  }, [result]);
  return (
    <Card title={outcome === "planned" ? "Nothing has changed yet" : "Result"} actions={forms}>
      <div ref={body} tabIndex={-1}>
        {form === "JSON" ? <Json value={result} /> : <ResultView result={result} />}
      </div>
      {cursor && (
        <div class="buttons">
          <button type="button" onClick={() => onMore(cursor)}>
            Next page
          </button>
        </div>
      )}
      {outcome === "planned" && change && (
        <Decision plan={result} onApproving={onApproving} onCancel={onCancel} />
      )}
    </Card>
  );
}
