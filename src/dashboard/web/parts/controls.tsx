import type { ComponentChildren } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Loading } from "../hooks.ts";
import { GuardedButton } from "./guarded-button.tsx";
import { Icon } from "./icon.tsx";

const FEEDBACK_MS = 2000;

/** Text with a copy button. Plain HTTP has no clipboard access, so there the button selects the text. */
export function Copyable({ text, name }: { text: string; name: string }) {
  const code = useRef<HTMLElement>(null);
  const [feedback, setFeedback] = useState("");

  async function copy() {
    if (isSecureContext) await navigator.clipboard.writeText(text);
    else if (code.current) getSelection()?.selectAllChildren(code.current);
    setFeedback(isSecureContext ? "Copied" : "Selected");
    setTimeout(() => setFeedback(""), FEEDBACK_MS);
  }
  return (
    <div class="copyable">
      <code ref={code}>{text}</code>
      <button type="button" class="small" aria-label={`Copy ${name}`} onClick={copy}>
        <Icon name={feedback ? "check" : "copy"} />
        <span aria-live="polite">{feedback || "Copy"}</span>
      </button>
    </div>
  );
}

export function Refresh({ of: { busy, reload } }: { of: Loading<unknown> }) {
  return (
    <button type="button" aria-busy={busy} onClick={reload}>
      <Icon name="refresh" />
      Refresh
    </button>
  );
}

export function Search({
  name,
  value,
  onChange,
}: {
  name: string;
  value: string;
  onChange(text: string): void;
}) {
  return (
    <input
      type="search"
      aria-label={name}
      placeholder={name}
      value={value}
      onInput={({ currentTarget }) => onChange(currentTarget.value)}
    />
  );
}

interface ChoiceProps {
  name: string;
  options: readonly string[];
  value: string;
  onChange(option: string): void;
}

export function Choice({ name, options, value, onChange }: ChoiceProps) {
  return (
    <fieldset class="choice" aria-label={name}>
      {options.map((option) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {option}
        </button>
      ))}
    </fieldset>
  );
}

/** Open for as long as it is rendered. The browser keeps the focus inside, and closes it on Escape. */
export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose(): void;
  children: ComponentChildren;
}) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  // A new title is a new question, which a screen reader must read out.
  const firstTitle = useRef(title);
  useLayoutEffect(() => {
    if (title !== firstTitle.current) document.getElementById(heading)?.focus();
  }, [title]);
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <header>
        <h2 id={heading} tabIndex={-1}>
          {title}
        </h2>
        <GuardedButton class="quiet" aria-label="Close" onClick={onClose}>
          <Icon name="close" />
        </GuardedButton>
      </header>
      {children}
    </dialog>
  );
}

/** A submit handler that gets the form's values. */
export function submitting(handle: (values: FormData) => void) {
  return (event: SubmitEvent & { currentTarget: HTMLFormElement }) => {
    event.preventDefault();
    handle(new FormData(event.currentTarget));
  };
}
