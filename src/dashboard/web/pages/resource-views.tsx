import { useState } from "preact/hooks";
import { isJsonObject, isTable, type JsonObject } from "../../../core/result.ts";
import { readTool } from "../api.ts";
import { recordsOf, textsOf } from "../format.ts";
import { useDebounced, useLoad } from "../hooks.ts";
import { LineChart, type Series, shortNumber } from "../parts/charts.tsx";
import { Choice, Refresh, Search } from "../parts/controls.tsx";
import { Card, Empty, Loaded } from "../parts/layout.tsx";
import { Pager, usePaging } from "../parts/pager.tsx";
import { Json, Value } from "../parts/value.tsx";

const LOG_LINES = 300;
const SPANS = ["1h", "6h", "24h", "7d", "30d"];

/** Shows variables, history, or the provider's full record. */
export function PlainView({ target, view }: { target: string; view: string }) {
  const paging = usePaging(`${target} ${view}`);
  const { cursor } = paging;
  const read = useLoad(`${target} ${view} ${cursor}`, () => readTool("get", { target, view, cursor }));
  return (
    <Card>
      <Loaded from={read}>
        {({ data, cursor: next }) => (
          <>
            {isTable(data) && data.rows.length === 0 && <Empty icon="changes" title="Nothing here yet" />}
            {isTable(data) ? data.rows.length > 0 && <Value value={data} /> : <Json value={data} />}
            <Pager paging={paging} next={next} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

export function Logs({ target }: { target: string }) {
  const [typed, setTyped] = useState("");
  const match = useDebounced(typed.trim());
  const paging = usePaging(`${target} ${match}`);
  const { cursor } = paging;
  const log = useLoad(`${target} ${match} ${cursor}`, () =>
    readTool("logs", { target, lines: LOG_LINES, match: match || undefined, cursor }),
  );
  const actions = (
    <>
      <Search name="Lines that contain" value={typed} onChange={setTyped} />
      <Refresh of={log} />
    </>
  );
  return (
    <Card title="Logs" actions={actions}>
      <Loaded from={log}>
        {({ data, message, cursor: older }) => {
          const lines = textsOf(isJsonObject(data) && data.lines);
          return (
            <>
              {lines.length > 0 ? (
                <Value name="lines" value={lines} />
              ) : (
                <Empty icon="run" title="No lines" />
              )}
              <small class="muted">{message?.replace(/Cut: .*/, "Older lines are on the next page.")}</small>
              <Pager paging={paging} next={older} />
            </>
          );
        }}
      </Loaded>
    </Card>
  );
}

export function Metrics({ target }: { target: string }) {
  const [since, setSince] = useState("1h");
  const read = useLoad(`${target} ${since}`, () => readTool("get", { target, view: "metrics", since }));
  return (
    <>
      <Choice name="Period" options={SPANS} value={since} onChange={setSince} />
      <Loaded from={read}>{({ data }) => <Charts data={isJsonObject(data) ? data : {}} />}</Loaded>
    </>
  );
}

function Charts({ data }: { data: JsonObject }) {
  const rows = recordsOf(data.metrics).filter(({ series }) => Array.isArray(series));
  if (rows.length === 0) {
    return (
      <Card>
        <Value value={data} />
      </Card>
    );
  }
  return (
    <>
      <div class="charts">
        {rows.map((row) => (
          <LineChart
            key={row.name}
            series={seriesOf(row, data)}
            summary={`mean ${shortNumber(row.mean)}, peak ${shortNumber(row.peak)} ${row.unit}`}
          />
        ))}
      </div>
      {typeof data.note === "string" && <small class="muted">{data.note}</small>}
    </>
  );
}

/** Each value covers an equal share of the period, and is plotted at the middle of that share. */
function seriesOf({ name, unit, series }: JsonObject, { start, end }: JsonObject): Series {
  const values = (Array.isArray(series) ? series : []).map((value) =>
    typeof value === "number" ? value : null,
  );
  const from = Date.parse(String(start)) / 1000;
  const step = (Date.parse(String(end)) / 1000 - from) / values.length;
  return {
    name: String(name),
    unit: String(unit),
    values,
    times: values.map((_, index) => from + step * (index + 0.5)),
  };
}
