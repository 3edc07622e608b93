import type { BridgeRow } from "../../contract.ts";
import { announceChange, load, send } from "../api.ts";
import { useLoad, useTask } from "../hooks.ts";
import { Card, Empty, Loaded, Notice, Page } from "../parts/layout.tsx";
import { Badge, Time } from "../parts/marks.tsx";
import { Table } from "../parts/table.tsx";
import { hrefOf } from "../route.ts";

const EVERY_MS = 10_000;

export function BridgesPage() {
  const bridges = useLoad("bridges", () => load<BridgeRow[]>("bridges"), EVERY_MS);
  return (
    <Page title="Bridges" lead="Other MCP servers, behind the same gate.">
      <Loaded from={bridges}>
        {(rows) =>
          rows.length === 0 ? (
            <Card>
              <Empty icon="bridges" title="No server is bridged">
                Add one with <code>stackhand bridge add</code>, then start the gateway again.
              </Empty>
            </Card>
          ) : (
            rows.map((bridge) => <Bridge key={bridge.name} bridge={bridge} />)
          )
        }
      </Loaded>
    </Page>
  );
}

function Bridge({ bridge }: { bridge: BridgeRow }) {
  const { name, server, capability, state, answeredAt, lastError, tools } = bridge;
  const { busy, error, start } = useTask();
  const probe = () => start(() => send("POST", `dashboard/bridges/${name}/probe`).then(announceChange));
  const button = (
    <button type="button" aria-busy={busy} disabled={busy} onClick={probe}>
      Probe
    </button>
  );
  return (
    <Card title={name} actions={button}>
      <p class="verdict">
        <Badge>{state}</Badge>
        <span class="mono muted">{server}</span>
        <span class="muted">
          Capability {capability}.{" "}
          {answeredAt && (
            <>
              It last answered <Time at={answeredAt} />.
            </>
          )}
        </span>
      </p>
      {error && <Notice tone="bad">{error}</Notice>}
      {lastError && (
        <Notice tone={state === "failing" ? "bad" : "info"}>
          <strong>
            Last error, <Time at={lastError.at} />
          </strong>
          <p>{lastError.message}</p>
        </Notice>
      )}
      {state === "untried" && (
        <p class="muted">Nothing has used it since the gateway started. A probe lists its tools.</p>
      )}
      {tools?.length === 0 && <p class="muted">It lists no tools.</p>}
      {tools && tools.length > 0 && (
        <Table
          rows={tools}
          columns={{
            Tool: ({ tool }) => (
              <a class="mono" href={hrefOf("run", `mcp.${name}.${tool}`)}>
                {tool}
              </a>
            ),
            Effect: ({ effect }) => <Badge>{effect}</Badge>,
            Description: ({ description }) => <span class="muted">{description}</span>,
          }}
        />
      )}
    </Card>
  );
}
