import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { allows, CAPABILITIES, type Capability } from "../../../core/capability.ts";
import { counted } from "../../../core/counted.ts";
import type { KeyRecord, Status } from "../../contract.ts";
import { announceChange, load, send } from "../api.ts";
import { useLoad, useTask } from "../hooks.ts";
import { Copyable, Dialog, submitting } from "../parts/controls.tsx";
import { GuardedButton } from "../parts/guarded-button.tsx";
import { Notice } from "../parts/layout.tsx";

const MEANINGS: Record<Capability, string> = {
  read: "Can look, diagnose and report. Changes nothing.",
  write: "Can deploy and change things. What is destructive waits for a person.",
  full: "Can also run its own destructive and billed plans, without asking anyone.",
};

interface Props {
  record: KeyRecord;
  onClose(): void;
}

export function CreateKey({ onClose }: Pick<Props, "onClose">) {
  const [capability, setCapability] = useState<Capability>("read");
  const [made, setMade] = useState<KeyRecord & { key: string }>();
  const connections = useLoad("status", () => load<Status>("status")).value?.connections ?? [];

  async function create(values: FormData) {
    const chosen = values.getAll("connections");
    const limits = {
      expires: values.get("expires") || undefined,
      connections: chosen.length > 0 ? chosen : undefined,
    };
    setMade(await send("POST", "api-keys", { name: values.get("name"), capability, ...limits }));
  }

  return (
    <Dialog title={made ? `The key of ${made.name}` : "Create a key"} onClose={onClose}>
      {made ? (
        <>
          <p>Copy it now. It is not stored, and is not shown again.</p>
          <Copyable text={made.key} name="the key" />
          {made.warning && <Notice tone="warn">{made.warning}</Notice>}
          <footer class="buttons">
            <GuardedButton class="primary" onClick={onClose}>
              Done
            </GuardedButton>
          </footer>
        </>
      ) : (
        <KeyForm action="Create" onSubmit={create} onCancel={onClose}>
          <div class="fields">
            <label class="field">
              Name
              <input name="name" required maxLength={100} autocomplete="off" autofocus />
            </label>
            <label class="field">
              Expires
              <select name="expires">
                <option value="">Never</option>
                {[1, 7, 30, 90, 365].map((days) => (
                  <option key={days} value={`${days}d`}>
                    In {counted(days, "day")}
                  </option>
                ))}
              </select>
            </label>
          </div>
          <Capabilities value={capability} onChange={setCapability} />
          {connections.length > 1 && (
            <fieldset class="ticks">
              <legend>Only these connections (with none ticked, all)</legend>
              {connections.map(({ name }) => (
                <label key={name}>
                  <input type="checkbox" name="connections" value={name} /> {name}
                </label>
              ))}
            </fieldset>
          )}
        </KeyForm>
      )}
    </Dialog>
  );
}

export function ChangeKey({ record, onClose }: Props) {
  const [capability, setCapability] = useState(record.capability);
  const [isAsking, setAsking] = useState(false);
  const [warning, setWarning] = useState<string>();

  async function save() {
    if (!isAsking && !allows(record.capability, capability)) return setAsking(true);
    const changed = await send<Partial<KeyRecord>>("PATCH", `api-keys/${record.id}`, { capability });
    if (changed.id === undefined) throw new Error("This key has been revoked in the meantime.");
    if (changed.warning) setWarning(changed.warning);
    else onClose();
  }

  return (
    <Dialog
      title={isAsking ? `Raise ${record.name} to ${capability}?` : `Change ${record.name}`}
      onClose={onClose}
    >
      {warning ? (
        <Notice tone="warn">Saved. {warning}</Notice>
      ) : (
        <KeyForm
          action={isAsking ? `Raise to ${capability}` : "Save"}
          danger={isAsking}
          onSubmit={save}
          onCancel={onClose}
        >
          {isAsking ? (
            <Notice tone="warn">
              This applies to everyone who has the key, from its next call. {MEANINGS[capability]}
            </Notice>
          ) : (
            <Capabilities value={capability} onChange={setCapability} />
          )}
        </KeyForm>
      )}
    </Dialog>
  );
}

export function RevokeKey({ record, onClose }: Props) {
  const revoke = () => send("DELETE", `api-keys/${record.id}`).then(onClose);
  return (
    <Dialog title={`Revoke ${record.name}?`} onClose={onClose}>
      <KeyForm action="Revoke" danger onSubmit={revoke} onCancel={onClose}>
        <p>Whoever has this key is locked out from the next call. That cannot be undone.</p>
      </KeyForm>
    </Dialog>
  );
}

function Capabilities({ value, onChange }: { value: Capability; onChange(capability: Capability): void }) {
  return (
    <fieldset class="options">
      <legend>Capability</legend>
      {CAPABILITIES.map((each) => (
        <label key={each}>
          <input type="radio" name="capability" checked={each === value} onChange={() => onChange(each)} />
          <strong>{each}</strong>
          <span class="muted">{MEANINGS[each]}</span>
        </label>
      ))}
    </fieldset>
  );
}

interface KeyFormProps {
  action: string;
  danger?: boolean;
  onSubmit(values: FormData): Promise<unknown>;
  onCancel(): void;
  children: ComponentChildren;
}

function KeyForm({ action, danger, onSubmit, onCancel, children }: KeyFormProps) {
  const { busy, error, start } = useTask();
  return (
    <form
      class="stack"
      onSubmit={submitting((values) => start(() => onSubmit(values).finally(announceChange)))}
    >
      {children}
      {error && <Notice tone="bad">{error}</Notice>}
      <footer key={action} class="buttons">
        <GuardedButton onClick={onCancel}>Cancel</GuardedButton>
        <GuardedButton type="submit" class={danger ? "danger" : "primary"} disabled={busy}>
          {action}
        </GuardedButton>
      </footer>
    </form>
  );
}
