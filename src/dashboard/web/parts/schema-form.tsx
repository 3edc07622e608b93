import { useId } from "preact/hooks";
import { counted } from "../../../core/counted.ts";
import type { FormField } from "../form-fields.ts";

/** With more fields than this, the optional ones are folded away. */
const MAX_OPEN = 8;

export function FormFields({ fields }: { fields: FormField[] }) {
  const required = fields.filter((field) => field.required);
  const optional = fields.filter((field) => !field.required);
  const grid = (shown: FormField[]) => (
    <div class="fields">
      {shown.map((field) => (
        <Field key={field.name} field={field} />
      ))}
    </div>
  );
  if (fields.length === 0) return <p class="muted">It takes no arguments.</p>;
  if (fields.length <= MAX_OPEN) return grid([...required, ...optional]);
  return (
    <>
      {grid(required)}
      {optional.length > 0 && (
        <details open={required.length === 0}>
          <summary>{counted(optional.length, "optional argument")}</summary>
          {grid(optional)}
        </details>
      )}
    </>
  );
}

function Field({ field }: { field: FormField }) {
  const id = useId();
  return (
    <div class={field.control === "json" ? "field wide" : "field"}>
      <div>
        <label for={id} class="mono">
          {field.name}
        </label>
        {field.required && <small class="muted"> required</small>}
      </div>
      <Control id={id} field={field} />
      <small id={`${id}-hint`} class="muted">
        {field.hint}
      </small>
    </div>
  );
}

function Control({ id, field: { name, control, options, required } }: { id: string; field: FormField }) {
  const common = { id, name, required, "aria-describedby": `${id}-hint`, autocomplete: "off" };
  if (control === "number") return <input {...common} type="number" step="any" />;
  if (control !== "choice") {
    // A text area throughout, since an input would drop the line breaks of a pasted key or file.
    const onKeyDown = control === "text" || control === "secret" ? submitOnEnter : undefined;
    const rows = control === "json" ? 3 : 1;
    return <textarea {...common} class={control} rows={rows} spellcheck={false} onKeyDown={onKeyDown} />;
  }
  return (
    <select {...common}>
      <option value="" />
      {options.map((option) => (
        <option key={JSON.stringify(option)} value={JSON.stringify(option)}>
          {typeof option === "string" && option ? option : JSON.stringify(option)}
        </option>
      ))}
    </select>
  );
}

/** Enter submits, as in an input. Shift+Enter inserts a new line. */
function submitOnEnter(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}
