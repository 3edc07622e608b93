import { useState } from "preact/hooks";
import { counted } from "../../../core/counted.ts";
import { readTool } from "../api.ts";
import { recordsOf } from "../format.ts";
import { useDebounced, useLoad } from "../hooks.ts";
import { Search } from "../parts/controls.tsx";
import { Card, Empty, Loaded, Page, Tabs } from "../parts/layout.tsx";
import { Pager, usePaging } from "../parts/pager.tsx";
import { NotChecked } from "../parts/result.tsx";
import { hrefOf } from "../route.ts";
import { ResourceTable } from "./resource-table.tsx";
import { TOPOLOGY_TABS } from "./topology.tsx";

const FIELDS = ["name", "status", "domains", "addresses"];

export function ResourcesPage() {
  const [typed, setTyped] = useState("");
  const query = useDebounced(typed.trim());
  const paging = usePaging(query);
  const found = useLoad(`${query} ${paging.cursor}`, () =>
    readTool("find", { query: query || undefined, fields: FIELDS, cursor: paging.cursor }),
  );
  const total = found.value?.total;
  return (
    <Page title="Infrastructure" lead="The resources of all connections.">
      <Tabs tabs={TOPOLOGY_TABS} current={hrefOf("infrastructure", "resources")} />
      <Card
        title={total === undefined ? "Resources" : counted(total, "resource")}
        actions={<Search name="Name, domain or address" value={typed} onChange={setTyped} />}
      >
        <Loaded from={found}>
          {({ data, cursor, unchecked }) => (
            <>
              {total === 0 ? (
                <Empty icon="infrastructure" title="Nothing matches" />
              ) : (
                <ResourceTable rows={recordsOf(data)} />
              )}
              <Pager paging={paging} next={cursor} />
              <NotChecked entries={unchecked} />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
