import { useState } from "preact/hooks";
import type { NextCall, Result } from "../../../core/result.ts";
import type { Runnable } from "../../contract.ts";
import { announceChange, callTool } from "../api.ts";
import { argumentsOf, formFieldsOf } from "../form-fields.ts";
import { useTask } from "../hooks.ts";
import { Choice, submitting } from "../parts/controls.tsx";
import { Card, Notice } from "../parts/layout.tsx";
import { Badge } from "../parts/marks.tsx";
import { Decision, ResultView } from "../parts/result.tsx";
import { FormFields } from "../parts/schema-form.tsx";
import { Json } from "../parts/value.tsx";

/** Names for the form's own controls, which no argument has. */
const DRY_RUN = " dry run";
/** The buttons stand for these. */
const UNASKED = ["dry_run", "cursor"];

export function RunForm({ runnable }: { runnable: Runnable }) {
  const { id, summary, effect, schema, connections } = runnable;
  const isOperation = id.includes(".");
  const fields = formFieldsOf(schema).filter(({ name }) => isOperation || !UNASKED.includes(name));
  const [connection, setConnection] = useState("");
  const [last, setLast] = useState<{ call: NextCall; result: Result }>();
  const { busy, error, start } = useTask();

  async function run(call: NextCall) {
    setLast(undefined);
    const result = await callTool(call.tool, call.args);
    setLast({ call, result });
    if (result.change) announceChange();
  }
  async function submit(values: FormData) {
    const args = argumentsOf(fields, (name) => String(values.get(name) ?? ""));
    const dry_run = values.has(DRY_RUN) || undefined;
    if (!isOperation) return run({ tool: id, args: { ...args, dry_run } });
    const tool = effect === "read" ? "read_operation" : "write_operation";
    return run({ tool, args: { operation: id, args, connection: connection || undefined, dry_run } });
  }

  return (
    <>
      <Card title={id} actions={<Badge>{effect}</Badge>}>
        <p class="muted">{summary}</p>
        <form class="stack" onSubmit={submitting((values) => start(() => submit(values)))}>
          {connections && (
            <Choice name="Connection" options={connections} value={connection} onChange={setConnection} />
          )}
          <FormFields fields={fields} />
          {error && <Notice tone="bad">{error}</Notice>}
          <div class="buttons">
            {effect !== "read" && id !== "apply" && (
              <button type="submit" name={DRY_RUN} disabled={busy}>
                Dry run
              </button>
            )}
            <button type="submit" class="primary" aria-busy={busy} disabled={busy}>
              Run
            </button>
          </div>
        </form>
      </Card>
      {last && (
        <Answer
          result={last.result}
          onDecided={(result) => setLast({ ...last, result })}
          onMore={(cursor) => start(() => run(continuation(last.call, last.result, cursor)))}
        />
      )}
    </>
  );
}

/** A change is never made again for its next page: the journal has it. */
function continuation({ tool, args }: NextCall, { change }: Result, cursor: string): NextCall {
  return change ? { tool: "changes", args: { change, cursor } } : { tool, args: { ...args, cursor } };
}

interface AnswerProps {
  result: Result;
  onDecided(result: Result): void;
  onMore(cursor: string): void;
}

function Answer({ result, onDecided, onMore }: AnswerProps) {
  const [form, setForm] = useState("Formatted");
  const { outcome, change, cursor } = result;
  const forms = <Choice name="Form" options={["Formatted", "JSON"]} value={form} onChange={setForm} />;
  return (
    <Card title={outcome === "planned" ? "Nothing has changed yet" : "Result"} actions={forms}>
      {form === "JSON" ? <Json value={result} /> : <ResultView result={result} />}
      {cursor && (
        <div class="buttons">
          <button type="button" onClick={() => onMore(cursor)}>
            Next page
          </button>
        </div>
      )}
      {outcome === "planned" && change && <Decision plan={result} onDecided={onDecided} />}
    </Card>
  );
}
