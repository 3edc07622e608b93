import type { ComponentChildren } from "preact";
import { useContext, useState } from "preact/hooks";
import { batchOf, fitsInBatch, MAX_CALLS } from "../../../core/batch.ts";
import type { JsonObject, NextCall } from "../../../core/result.ts";
import { sentence } from "../format.ts";
import { CallContext, nameOfCall } from "./acting.tsx";
import { type Columns, Table } from "./table.tsx";

export interface Selection {
  /** The keys of the rows that can be ticked. */
  keys: string[];
  ticked: string[];
  set(keys: string[], isTicked: boolean): void;
}

/** Tracks ticked rows by key. A row that is no longer shown does not count. */
export function useSelection(shown: string[]): Selection {
  const [chosen, setChosen] = useState<string[]>([]);
  const keys = [...new Set(shown)];
  return {
    keys,
    ticked: keys.filter((key) => chosen.includes(key)),
    set: (changed, isTicked) =>
      setChosen((last) => [...last.filter((key) => !changed.includes(key)), ...(isTicked ? changed : [])]),
  };
}

export function TickBox({ selection, row, name }: { selection: Selection; row: string; name: string }) {
  if (!selection.keys.includes(row)) return null;
  return (
    <input
      type="checkbox"
      class="tick"
      aria-label={sentence(name)}
      checked={selection.ticked.includes(row)}
      onChange={({ currentTarget }) => selection.set([row], currentTarget.checked)}
    />
  );
}

interface BarProps {
  selection: Selection;
  /** What the ticked rows would do. */
  calls: NextCall[];
  children?: ComponentChildren;
}

/** "Select all", and the button that makes one plan of the ticked rows. */
export function SelectionBar({ selection: { keys, ticked, set }, calls, children }: BarProps) {
  const act = useContext(CallContext);
  if (keys.length === 0) return null;
  const isAll = ticked.length === keys.length;
  const isTooMany = calls.length > MAX_CALLS;
  return (
    <div class="selection">
      <label>
        <input
          type="checkbox"
          class="tick"
          checked={isAll}
          indeterminate={ticked.length > 0 && !isAll}
          onChange={() => set(keys, !isAll)}
        />
        Select all
      </label>
      <span class="muted" aria-live="polite">
        {ticked.length} of {keys.length} selected{isTooMany && `. One plan takes at most ${MAX_CALLS}`}
      </span>
      <div class="buttons">
        {children}
        <button type="button" disabled={calls.length === 0 || isTooMany} onClick={() => act(batchOf(calls))}>
          Review as one plan
        </button>
      </div>
    </div>
  );
}

/** The selection for rows that may have a fix. Rows with the same fix are ticked together, and it is made once. */
export function useFixSelection(fixes: unknown[]) {
  const calls = new Map(fixes.filter(fitsInBatch).map((fix) => [JSON.stringify(fix), fix]));
  const selection = useSelection([...calls.keys()]);
  return {
    bar: (
      <SelectionBar selection={selection} calls={selection.ticked.flatMap((key) => calls.get(key) ?? [])} />
    ),
    tickBox: (fix: unknown, subject: unknown) =>
      fitsInBatch(fix) && (
        <TickBox selection={selection} row={JSON.stringify(fix)} name={`${nameOfCall(fix)}: ${subject}`} />
      ),
  };
}

/** A table in which the rows that have a `fix` can be ticked. */
export function FixTable({ rows, columns }: { rows: JsonObject[]; columns: Columns<JsonObject> }) {
  const { bar, tickBox } = useFixSelection(rows.map(({ fix }) => fix));
  if (!rows.some(({ fix }) => fitsInBatch(fix))) return <Table rows={rows} columns={columns} />;
  const Select = ({ fix, name, evidence, ref }: JsonObject) => tickBox(fix, name ?? evidence ?? ref);
  return (
    <div>
      {bar}
      <Table rows={rows} columns={{ Select, ...columns }} />
    </div>
  );
}
