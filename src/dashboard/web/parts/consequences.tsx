import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import { money, recordsOf, textsOf } from "../format.ts";
import { Notice } from "./layout.tsx";
import { Linked } from "./marks.tsx";
import { Table } from "./table.tsx";
import { Value } from "./value.tsx";

/** Shows a plan or a change: its dangers and impact first, then its diff. */
export function Consequences({ data }: { data: JsonObject }) {
  const {
    effect,
    dangers,
    over_limit,
    irreversible,
    impact,
    warnings,
    price,
    diff,
    intended,
    steps,
    arguments: sent,
    ...rest
  } = data;
  const [onlyStep, otherStep] = recordsOf(steps);
  const risks = [...textsOf(dangers), ...(irreversible ? [`It cannot be undone: ${irreversible}`] : [])];
  return (
    <>
      <Sentences tone="bad" texts={risks} />
      <Sentences tone="warn" title="What depends on it" texts={textsOf(impact)} />
      <Sentences tone="info" texts={textsOf(warnings)} />
      {[price].flat().map((each, index) => isJsonObject(each) && <Price key={index} price={each} />)}
      <Diff title="Differences" table={diff} />
      <Diff title="Intended, but not confirmed" table={intended} />
      <Arguments table={sent} />
      {otherStep ? (
        <Value value={{ steps }} />
      ) : (
        onlyStep && <Value value={{ operation: onlyStep.operation, ref: onlyStep.ref }} />
      )}
      {Object.keys(rest).length > 0 && <Value value={rest} />}
    </>
  );
}

function Sentences({
  tone,
  title,
  texts,
}: {
  tone: "bad" | "warn" | "info";
  title?: string;
  texts: string[];
}) {
  if (texts.length === 0) return null;
  return (
    <Notice tone={tone}>
      {title && <strong>{title}</strong>}
      {texts.map((text) => (
        <p key={text}>{text}</p>
      ))}
    </Notice>
  );
}

function Price({ price: { currency, monthly, hourly, setup, items, unknown } }: { price: JsonObject }) {
  const details = [
    isJsonObject(monthly) && `${money(monthly.net, currency)} before tax`,
    isJsonObject(hourly) && `${money(hourly.gross, currency, 4)} an hour`,
    isJsonObject(setup) && `${money(setup.gross, currency)} once, to set it up`,
  ];
  return (
    <div class="price">
      <div>
        <strong>
          {isJsonObject(monthly) ? `${money(monthly.gross, currency)} a month` : "The price is not known"}
        </strong>
        <p class="muted">{[...details.filter(Boolean), ...textsOf(unknown)].join(" · ")}</p>
      </div>
      <ul class="plain muted">
        {recordsOf(items).map(({ item, monthly_gross }, index) => (
          <li key={index}>
            {String(item)}: {money(monthly_gross, currency)}
          </li>
        ))}
      </ul>
    </div>
  );
}

function Diff({ title, table }: { title: string; table: unknown }) {
  const rows = recordsOf(table);
  if (rows.length === 0) return null;
  const resource = { Resource: ({ ref }: JsonObject) => <Linked text={String(ref ?? "")} /> };
  return (
    <div>
      <h3>{title}</h3>
      <Table
        rows={rows}
        columns={{
          ...(rows.some(({ ref }) => ref) && resource),
          Field: ({ field }) => <span class="mono">{String(field)}</span>,
          Before: ({ before }) => <Side as="del" value={before} />,
          After: ({ after }) => <Side as="ins" value={after} />,
        }}
      />
    </div>
  );
}

function Arguments({ table }: { table: unknown }) {
  const rows = recordsOf(table);
  if (rows.length === 0) return null;
  return (
    <div>
      <h3>It also sends</h3>
      <Table
        rows={rows}
        columns={{
          ...(rows.some(({ step }) => step) && { Step: ({ step }: JsonObject) => String(step) }),
          Argument: ({ argument }) => <span class="mono">{String(argument)}</span>,
          Value: ({ value }) => <Side as="ins" value={value} />,
        }}
      />
    </div>
  );
}

function Side({ as: Element, value }: { as: "del" | "ins"; value: unknown }) {
  if (value === null || value === undefined) return <span class="muted">–</span>;
  return (
    <Element>{typeof value === "string" && value !== "" ? value : JSON.stringify(value, null, 2)}</Element>
  );
}
