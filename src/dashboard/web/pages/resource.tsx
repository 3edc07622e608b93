import { parseRef } from "../../../core/ref.ts";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import type { Abilities } from "../../contract.ts";
import { load, readTool } from "../api.ts";
import { label, recordsOf } from "../format.ts";
import { useLoad } from "../hooks.ts";
import { CallButton } from "../parts/acting.tsx";
import { Card, Loaded, Notice, Page, Tabs } from "../parts/layout.tsx";
import { Badge, Linked } from "../parts/marks.tsx";
import { NotChecked } from "../parts/result.tsx";
import { Table } from "../parts/table.tsx";
import { Value } from "../parts/value.tsx";
import { hrefOf } from "../route.ts";
import { History } from "./history.tsx";
import { Logs, Metrics, PlainView } from "./resource-views.tsx";

const VIEW_NAMES: Record<string, string> = { env: "Variables", full: "Record" };

export function ResourcePage({ target, view = "summary" }: { target: string; view?: string }) {
  const { connection = "", kind = "" } = parseRef(target) ?? {};
  const summary = useLoad(target, () => readTool("get", { target }));
  const { value: can } = useLoad(target, () => load<Abilities>(`connections/${connection}/kinds/${kind}`));
  const { ref, name, status, neighbours, labels, ...details } = isJsonObject(summary.value?.data)
    ? summary.value.data
    : {};
  const views = ["summary", ...(can?.views ?? []), "changes", "full"];

  const lead = (
    <>
      {typeof status === "string" && <Badge>{status}</Badge>} {label(kind)} on {connection}
    </>
  );
  const actions = can && summary.value && (
    <>
      {can.actions.map((action) => (
        <CallButton key={action} call={{ tool: "control", args: { targets: [target], action } }} />
      ))}
      {can.deploys && <CallButton primary call={{ tool: "deploy", args: { targets: [target] } }} />}
    </>
  );
  return (
    <Page title={typeof name === "string" ? name : target} lead={kind && lead} actions={actions}>
      <Tabs
        tabs={views.map((each) => [VIEW_NAMES[each] ?? label(each), hrefOf("resource", target, each)])}
        current={hrefOf("resource", target, view)}
      />
      {view === "summary" ? (
        <Loaded from={summary}>
          {({ message, unchecked }) => (
            <>
              {message && <Notice tone="info">{message}</Notice>}
              <div class="columns">
                <Card title="Details">
                  <Value value={{ ...details, ...(labels !== undefined && { labels }), ref }} />
                  <NotChecked entries={unchecked} />
                </Card>
                <Neighbours rows={recordsOf(neighbours)} />
              </div>
            </>
          )}
        </Loaded>
      ) : (
        <View target={target} view={view} />
      )}
    </Page>
  );
}

function View({ target, view }: { target: string; view: string }) {
  if (view === "logs") return <Logs target={target} />;
  if (view === "metrics") return <Metrics target={target} />;
  return view === "changes" ? <History target={target} /> : <PlainView target={target} view={view} />;
}

function Neighbours({ rows }: { rows: JsonObject[] }) {
  if (rows.length === 0) return null;
  return (
    <Card title="Neighbours">
      <Table
        rows={rows}
        columns={{
          Relation: ({ relation }) => <span class="muted">{label(String(relation))}</span>,
          Resource: ({ ref, name }) => (
            <Linked text={String(ref)} name={typeof name === "string" ? name : undefined} />
          ),
          Kind: ({ ref }) => label(parseRef(String(ref))?.kind ?? ""),
        }}
      />
    </Card>
  );
}
