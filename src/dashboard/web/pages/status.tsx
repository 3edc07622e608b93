import { useState } from "preact/hooks";
import type { ConnectionRow, Health, Status } from "../../contract.ts";
import { load } from "../api.ts";
import { useLoad } from "../hooks.ts";
import { Choice, Copyable } from "../parts/controls.tsx";
import { Card, Empty, Loaded, Page, Stat } from "../parts/layout.tsx";
import { Badge, Time } from "../parts/marks.tsx";
import { Table } from "../parts/table.tsx";
import { hrefOf } from "../route.ts";
import { snippetsFor } from "../snippets.ts";

const STATUS_EVERY_MS = 15_000;
/** Infrequent, since each check counts against the provider's rate limit. */
const HEALTH_EVERY_MS = 300_000;

export function StatusPage({ waiting }: { waiting: number | undefined }) {
  const status = useLoad("status", () => load<Status>("status"), STATUS_EVERY_MS);
  return (
    <Page title="Status" lead={status.value && `Stackhand ${status.value.version}`}>
      <Loaded from={status}>
        {({ toolCount, keyCount, connections, clients, revisions }) => (
          <>
            <div class="stats">
              <Stat
                name="Plans waiting"
                value={String(waiting ?? "–")}
                note="for your approval"
                href={hrefOf("changes")}
              />
              <Stat
                name="Connections"
                value={String(connections.length)}
                note="see the map"
                href={hrefOf("infrastructure")}
              />
              <Stat
                name="Tools"
                value={String(toolCount)}
                note="offered to a full key"
                href={hrefOf("run")}
              />
              <Stat name="Keys" value={String(keyCount)} note="one for each agent" href={hrefOf("keys")} />
            </div>
            <Connections rows={connections} />
            <div class="columns">
              <Endpoint revisions={revisions} />
              <Clients clients={clients} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Connections({ rows }: { rows: ConnectionRow[] }) {
  return (
    <Card title="Connections">
      {rows.length === 0 ? (
        <Empty icon="infrastructure" title="Nothing is connected yet">
          Run <code>stackhand init</code>, then start the gateway again.
        </Empty>
      ) : (
        <Table
          rows={rows}
          columns={{
            Name: ({ name }) => <strong>{name}</strong>,
            Provider: ({ provider }) => provider,
            Address: ({ address }) => <span class="mono muted">{address}</span>,
            "Agents may": ({ capability }) => <Badge>{capability}</Badge>,
            Health: ({ name, bridged }) =>
              bridged ? <a href={hrefOf("bridges")}>See bridges</a> : <HealthOf name={name} />,
          }}
        />
      )}
    </Card>
  );
}

function HealthOf({ name }: { name: string }) {
  const { value, error } = useLoad(name, () => load<Health>(`connections/${name}/health`), HEALTH_EVERY_MS);
  if (error) return <span class="muted">{error}</span>;
  if (!value) return <span class="muted">Checking…</span>;
  return (
    <>
      <Badge>{value.healthy ? "healthy" : "failing"}</Badge>{" "}
      <small class="muted">
        {[value.version, `${value.ms} ms`, value.message].filter(Boolean).join(" · ")}
      </small>
    </>
  );
}

function Endpoint({ revisions }: { revisions: string[] }) {
  const url = new URL("mcp", location.href).href;
  const snippets = snippetsFor(url);
  const [client, setClient] = useState("Claude Code");
  const [file, entry = ""] = snippets[client] ?? [];
  return (
    <Card title="Connect an agent">
      <Copyable text={url} name="the endpoint" />
      <Choice name="Client" options={Object.keys(snippets)} value={client} onChange={setClient} />
      <p class="muted">
        Add this to <code>{file}</code>, with a <a href={hrefOf("keys")}>key</a> in <code>STACKHAND_KEY</code>
        .
      </p>
      <Copyable text={entry} name={`the entry for ${client}`} />
      <small class="muted">Protocol revisions: {revisions.join(", ")}</small>
    </Card>
  );
}

function Clients({ clients }: Pick<Status, "clients">) {
  return (
    <Card title="Active in the last day">
      {clients.length === 0 ? (
        <Empty icon="status" title="No agent has called">
          Each one appears here with its first call.
        </Empty>
      ) : (
        <Table
          rows={clients}
          columns={{
            Key: ({ name }) => <a href={hrefOf("changes", "audit", name)}>{name}</a>,
            Calls: ({ calls }) => calls,
            Last: ({ lastAt }) => <Time at={lastAt} />,
          }}
        />
      )}
    </Card>
  );
}
