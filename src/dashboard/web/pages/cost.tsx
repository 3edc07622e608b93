import { counted } from "../../../core/counted.ts";
import { isJsonObject, type JsonObject, type Result } from "../../../core/result.ts";
import { readTool } from "../api.ts";
import { label, money, recordsOf } from "../format.ts";
import { useLoad } from "../hooks.ts";
import { type Bar, BarChart } from "../parts/charts.tsx";
import { Refresh } from "../parts/controls.tsx";
import { Card, Empty, Loaded, Page, Stat } from "../parts/layout.tsx";
import { Linked } from "../parts/marks.tsx";
import { NotChecked } from "../parts/result.tsx";
import { FixTable } from "../parts/selection.tsx";
import { Table } from "../parts/table.tsx";
import { hrefOf } from "../route.ts";

export function CostPage() {
  const reports = useLoad("cost", () =>
    Promise.all([readTool("report", { topic: "cost" }), readTool("report", { topic: "unused" })]),
  );
  return (
    <Page
      title="Cost"
      lead="Monthly list prices with tax, without extra traffic."
      actions={<Refresh of={reports} />}
    >
      <Loaded from={reports}>{([cost, unused]) => <Bill cost={cost} unused={unused} />}</Loaded>
    </Page>
  );
}

function tableIn({ data }: Result, name: string): JsonObject[] {
  return recordsOf(isJsonObject(data) && data[name]);
}

function sumOf(rows: JsonObject[], side: "net" | "gross"): string {
  return rows.map((row) => money(row[side], row.currency)).join(" + ") || "–";
}

function isPartial({ data }: Result): boolean {
  return isJsonObject(data) && data.partial === true;
}

function markPartial(name: string, report: Result): string {
  return isPartial(report) ? `${name} (partial)` : name;
}

/** A partial sum is a lower bound. */
function boundOf(rows: JsonObject[], report: Result): string {
  return `${isPartial(report) && rows.length > 0 ? "≥ " : ""}${sumOf(rows, "gross")}`;
}

function barsOf(rows: JsonObject[], nameOf: (row: JsonObject) => unknown): Bar[] {
  return rows.map((row) => ({
    name: String(nameOf(row)),
    href: typeof row.ref === "string" ? hrefOf("resource", row.ref) : undefined,
    amount: Number(row.gross),
    shown: money(row.gross, row.currency),
  }));
}

function Bill({ cost, unused }: { cost: Result; unused: Result }) {
  const [total, unpriced, waste] = [
    tableIn(cost, "total"),
    tableIn(cost, "unpriced"),
    tableIn(unused, "unused"),
  ];
  const outages = tableIn(unused, "outages");
  const charts = {
    "By kind": barsOf(tableIn(cost, "by_kind"), ({ kind }) => label(String(kind))),
    "Most expensive resources": barsOf(tableIn(cost, "dearest").slice(0, 5), ({ name }) => name),
    "By label": barsOf(tableIn(cost, "by_label"), (row) => row.label),
    "By connection": barsOf(tableIn(cost, "by_connection"), ({ connection }) => connection),
  };
  return (
    <>
      <div class="stats">
        <Stat
          name={markPartial("A month", cost)}
          value={boundOf(total, cost)}
          note={`${sumOf(total, "net")} before tax`}
        />
        <Stat
          name={markPartial("Could be saved", unused)}
          value={boundOf(tableIn(unused, "saving"), unused)}
          note={counted(waste.length, "unused resource")}
        />
        <Stat name="Without a price" value={String(unpriced.length)} note="not in the total" />
      </div>
      <NotChecked entries={[...(cost.unchecked ?? []), ...(unused.unchecked ?? [])]} />
      {outages.length > 0 && <Reasons title="Idle, but still needed" rows={outages} />}
      {total.length === 0 ? (
        <Card>
          <Empty icon="cost" title="Nothing has a known price">
            Prices come from a Hetzner connection.
          </Empty>
        </Card>
      ) : (
        <div class="columns">
          {Object.entries(charts).map(
            ([title, bars]) =>
              bars.length > 1 && (
                <Card key={title} title={title}>
                  <BarChart bars={bars} />
                </Card>
              ),
          )}
          {unpriced.length > 0 && <Reasons title="Without a price" rows={unpriced} />}
        </div>
      )}
      {waste.length > 0 && <Unused rows={waste} />}
    </>
  );
}

const named = ({ ref, name }: JsonObject) => <Linked text={String(ref)} name={String(name)} />;

function Reasons({ title, rows }: { title: string; rows: JsonObject[] }) {
  return (
    <Card title={title}>
      <Table rows={rows} columns={{ Resource: named, Why: ({ why }) => String(why) }} />
    </Card>
  );
}

function Unused({ rows }: { rows: JsonObject[] }) {
  return (
    <Card title="Unused">
      <FixTable
        rows={rows}
        columns={{
          Resource: named,
          Why: ({ why }) => String(why),
          Saves: ({ gross, currency }) => (gross ? money(gross, currency) : "–"),
          "Delete with": ({ delete_with: operation }) =>
            typeof operation === "string" && (
              <a class="mono" href={hrefOf("run", operation)}>
                {operation}
              </a>
            ),
        }}
      />
    </Card>
  );
}
