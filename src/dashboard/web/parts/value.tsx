import { isJsonObject, isTable, type JsonObject } from "../../../core/result.ts";
import { label, recordsOf } from "../format.ts";
import { CallButton, isCall } from "./acting.tsx";
import { Badge, Linked } from "./marks.tsx";
import { FixTable } from "./selection.tsx";

const STATES = ["status", "state", "outcome", "effect", "weight"];
/** Deeper values are shown as JSON, since more indentation would leave them no room. */
const MAX_DEPTH = 2;

interface Props {
  value: unknown;
  /** The value's key or column name. */
  name?: string;
  depth?: number;
}

/** Renders any JSON value of a result. */
export function Value({ value, name = "", depth = 0 }: Props) {
  if (value === null || value === undefined || value === "") return <span class="muted">–</span>;
  if (typeof value === "boolean") return <>{value ? "yes" : "no"}</>;
  if (typeof value === "string") {
    if (value.includes("\n")) return <pre>{value}</pre>;
    return STATES.includes(name) ? <Badge>{value}</Badge> : <Linked text={value} />;
  }
  if (name === "fix" && isCall(value)) return <CallButton call={value} />;
  if (Array.isArray(value)) return <List items={value} name={name} />;
  if (!isJsonObject(value)) return <>{String(value)}</>;
  if (name === "labels")
    return <List items={Object.entries(value).map((pair) => pair.join("="))} name={name} />;
  if (depth > MAX_DEPTH) return <Json value={value} />;
  if (!isTable(value)) return <Members fields={value} depth={depth} />;

  if (value.rows.length === 0) return <span class="muted">None</span>;
  const columns = value.columns.map((column) => [
    label(column),
    (row: JsonObject) => <Value value={row[column]} name={column} depth={MAX_DEPTH + 1} />,
  ]);
  return <FixTable rows={recordsOf(value)} columns={Object.fromEntries(columns)} />;
}

export function Json({ value }: { value: unknown }) {
  return <pre>{JSON.stringify(value, null, 2)}</pre>;
}

function List({ items, name }: { items: unknown[]; name: string }) {
  if (items.length === 0) return <span class="muted">–</span>;
  if (items.some((item) => typeof item === "object")) return <Json value={items} />;
  if (name === "lines") return <pre class="log">{items.join("\n")}</pre>;
  return (
    <ul class="plain">
      {items.map((item, index) => (
        <li key={index}>
          <Linked text={String(item)} />
        </li>
      ))}
    </ul>
  );
}

function Members({ fields, depth }: { fields: JsonObject; depth: number }) {
  return (
    <dl class="members">
      {Object.entries(fields).map(([key, value]) => (
        <div key={key} class={isTable(value) && value.rows.length > 0 ? "wide" : undefined}>
          {/* Nested keys are the provider's data, and are shown unchanged. */}
          <dt>{depth === 0 ? label(key) : key}</dt>
          <dd>
            <Value value={value} name={key} depth={depth + 1} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
