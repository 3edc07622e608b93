import { useState } from "preact/hooks";
import { parseRef } from "../../../core/ref.ts";
import type { JsonObject, NextCall } from "../../../core/result.ts";
import type { Abilities } from "../../contract.ts";
import { load } from "../api.ts";
import { label, textsOf } from "../format.ts";
import { useLoad } from "../hooks.ts";
import { Notice } from "../parts/layout.tsx";
import { Badge } from "../parts/marks.tsx";
import { SelectionBar, TickBox, useSelection } from "../parts/selection.tsx";
import { type Columns, Table } from "../parts/table.tsx";
import { hrefOf } from "../route.ts";

const DEPLOY = "deploy";

const COLUMNS: Columns<JsonObject> = {
  Name: ({ ref, name }) => <a href={hrefOf("resource", String(ref))}>{String(name)}</a>,
  Kind: ({ ref }) => label(parseRef(String(ref))?.kind ?? ""),
  Connection: ({ ref }) => parseRef(String(ref))?.connection,
  Status: ({ status }) => typeof status === "string" && <Badge>{status}</Badge>,
  Addresses: ({ domains, addresses }) => (
    <span class="muted">{[...textsOf(domains), ...textsOf(addresses)].join(", ")}</span>
  ),
};

function kindPathOf(ref: string): string {
  const { connection, kind } = parseRef(ref) ?? {};
  return `connections/${connection}/kinds/${kind}`;
}

async function loadActions(kindPaths: string[]): Promise<Map<string, string[]>> {
  const entries = kindPaths.map(async (path) => {
    const { actions, deploys } = await load<Abilities>(path);
    return [path, deploys ? [...actions, DEPLOY] : actions] as const;
  });
  return new Map(await Promise.all(entries));
}

function callFor(ref: string, action: string): NextCall {
  const targets = [ref];
  return action === DEPLOY
    ? { tool: DEPLOY, args: { targets } }
    : { tool: "control", args: { targets, action } };
}

/** Resources, of which those that have an action can be ticked into one plan. */
export function ResourceTable({ rows }: { rows: JsonObject[] }) {
  const refs = rows.map(({ ref }) => String(ref));
  const kindPaths = [...new Set(refs.map(kindPathOf))].sort();
  const { value: actions, error } = useLoad(kindPaths.join(), () => loadActions(kindPaths));
  const actionsOf = (ref: string) => actions?.get(kindPathOf(ref)) ?? [];
  const selection = useSelection(refs.filter((ref) => actionsOf(ref).length > 0));

  const [action, setAction] = useState("");
  const offered = [...new Set(selection.keys.flatMap(actionsOf))];
  const isShared = (each: string) => selection.ticked.every((ref) => actionsOf(ref).includes(each));
  const calls = action && isShared(action) ? selection.ticked.map((ref) => callFor(ref, action)) : [];
  const Select = ({ ref, name }: JsonObject) => (
    <TickBox
      selection={selection}
      row={String(ref)}
      name={`${label(parseRef(String(ref))?.kind ?? "")} ${name}`}
    />
  );
  return (
    <div>
      {error && <Notice tone="bad">The resources' actions could not be read. {error}</Notice>}
      <SelectionBar selection={selection} calls={calls}>
        <select
          aria-label="Action"
          value={action}
          onChange={({ currentTarget }) => setAction(currentTarget.value)}
        >
          <option value="">Choose an action</option>
          {offered.map((each) => (
            <option key={each} value={each} disabled={!isShared(each)}>
              {label(each)}
              {!isShared(each) && " (not for all selected)"}
            </option>
          ))}
        </select>
      </SelectionBar>
      <Table rows={rows} columns={offered.length > 0 ? { Select, ...COLUMNS } : COLUMNS} />
    </div>
  );
}
