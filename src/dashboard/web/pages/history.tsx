import type { AuditRow, ChangePage, ChangeRow } from "../../contract.ts";
import { load } from "../api.ts";
import { sentence } from "../format.ts";
import { useLoad } from "../hooks.ts";
import { CallButton } from "../parts/acting.tsx";
import { Card, Empty, Loaded } from "../parts/layout.tsx";
import { Badge, Linked, Time } from "../parts/marks.tsx";
import { Pager, usePaging } from "../parts/pager.tsx";
import { type Columns, Table } from "../parts/table.tsx";
import { hrefOf } from "../route.ts";

const EVERY_MS = 10_000;

const CHANGE_COLUMNS: Columns<ChangeRow> = {
  Change: ({ id, title }) => <a href={hrefOf("change", id)}>{sentence(title)}</a>,
  Outcome: ({ state }) => <Badge>{state}</Badge>,
  By: ({ by }) => by,
  When: ({ at }) => <Time at={at} />,
  Undo: ({ id, undoable, undone }) =>
    undoable ? (
      <CallButton call={{ tool: "undo", args: { change: id } }} />
    ) : (
      undone && <span class="muted">Undone</span>
    ),
};

const AUDIT_COLUMNS: Columns<AuditRow> = {
  When: ({ at }) => <Time at={at} />,
  Key: ({ name }) => name && <a href={hrefOf("changes", "audit", name)}>{name}</a>,
  Call: ({ tool, subject }) => (
    <>
      <span class="mono">{tool}</span> <span class="muted">{subject}</span>
    </>
  ),
  Outcome: ({ outcome, reason }) => (
    <>
      <Badge>{outcome}</Badge> <small class="muted">{reason}</small>
    </>
  ),
  Change: ({ change }) => change && <Linked text={change} />,
  From: ({ address }) => <span class="mono muted">{address}</span>,
};

export function History({ target }: { target?: string }) {
  const paging = usePaging(target ?? "");
  const { cursor: before } = paging;
  const page = useLoad(
    `${target} ${before}`,
    () => load<ChangePage>("changes", { target, before }),
    EVERY_MS,
  );
  return (
    <Card>
      <Loaded from={page}>
        {({ changes, next }) =>
          changes.length === 0 && !next && !before ? (
            <Empty icon="changes" title="Nothing has been changed">
              Every change through Stackhand is kept here, with its undo.
            </Empty>
          ) : (
            <>
              <Table rows={changes} columns={CHANGE_COLUMNS} />
              <Pager paging={paging} next={next} />
            </>
          )
        }
      </Loaded>
    </Card>
  );
}

export function Audit({ name }: { name?: string }) {
  const audit = useLoad(name ?? "", () => load<AuditRow[]>("audit", { name }), EVERY_MS);
  const showAll = name && <a href={hrefOf("changes", "audit")}>Show all keys</a>;
  return (
    <Card title={name ? `The latest calls of ${name}` : "The latest calls"} actions={showAll}>
      <Loaded from={audit}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty icon="status" title="No calls yet" />
          ) : (
            <Table rows={rows} columns={AUDIT_COLUMNS} />
          )
        }
      </Loaded>
    </Card>
  );
}
