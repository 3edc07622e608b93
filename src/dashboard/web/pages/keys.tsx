import { useState } from "preact/hooks";
import type { KeyRecord } from "../../contract.ts";
import { send } from "../api.ts";
import { fromNow } from "../format.ts";
import { useLoad } from "../hooks.ts";
import { Card, Empty, Loaded, Page } from "../parts/layout.tsx";
import { Badge, Time } from "../parts/marks.tsx";
import { Table } from "../parts/table.tsx";
import { ChangeKey, CreateKey, RevokeKey } from "./key-dialogs.tsx";

type Open = { dialog: "create" } | { dialog: "change" | "revoke"; record: KeyRecord };

export function KeysPage() {
  const keys = useLoad("keys", () => send<{ keys: KeyRecord[] }>("GET", "api-keys"));
  const [open, setOpen] = useState<Open>();
  const close = () => setOpen(undefined);
  const create = (
    <button type="button" class="primary" onClick={() => setOpen({ dialog: "create" })}>
      Create a key
    </button>
  );
  const buttonsFor = (record: KeyRecord) => (
    <div class="buttons">
      <button
        type="button"
        aria-label={`Change ${record.name}`}
        onClick={() => setOpen({ dialog: "change", record })}
      >
        Change
      </button>
      <button
        type="button"
        aria-label={`Revoke ${record.name}`}
        onClick={() => setOpen({ dialog: "revoke", record })}
      >
        Revoke
      </button>
    </div>
  );

  return (
    <Page title="Keys" lead="One for each agent. A change applies from the key's next call." actions={create}>
      <Card>
        <Loaded from={keys}>
          {({ keys: rows }) =>
            rows.length === 0 ? (
              <Empty icon="keys" title="No agent has a key">
                The gateway refuses every request without one.
              </Empty>
            ) : (
              <Table
                rows={rows}
                columns={{
                  Name: ({ name }) => <strong>{name}</strong>,
                  Key: ({ prefix }) => <span class="mono muted">{prefix}…</span>,
                  Capability: ({ capability }) => <Badge>{capability}</Badge>,
                  Limits: (record) => <Limits record={record} />,
                  "Last used": ({ lastUsedAt }) =>
                    lastUsedAt ? <Time at={lastUsedAt} /> : <span class="muted">never</span>,
                  Actions: buttonsFor,
                }}
              />
            )
          }
        </Loaded>
      </Card>
      {open?.dialog === "create" && <CreateKey onClose={close} />}
      {open?.dialog === "change" && <ChangeKey record={open.record} onClose={close} />}
      {open?.dialog === "revoke" && <RevokeKey record={open.record} onClose={close} />}
    </Page>
  );
}

function Limits({ record: { connections, allow, spendLimit, approval, expiresAt } }: { record: KeyRecord }) {
  const expiry = expiresAt ? Date.parse(expiresAt) : undefined;
  const limits = [
    connections && `only ${connections.join(", ")}`,
    allow && `only ${allow.join(", ")}`,
    spendLimit !== undefined && `spends up to ${spendLimit}`,
    approval === "human" && "asks a person",
    expiry && `${expiry > Date.now() ? "expires" : "expired"} ${fromNow(expiry)}`,
  ];
  return <span class="muted">{limits.filter(Boolean).join(" · ") || "none"}</span>;
}
