import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Loading } from "../hooks.ts";
import { Icon, type IconName } from "./icon.tsx";

interface Titled {
  title: string;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Page({ title, lead, actions, children }: Titled & { lead?: ComponentChildren }) {
  useEffect(() => {
    document.title = `${title} · Stackhand`;
  }, [title]);
  return (
    <>
      <header class="page-head">
        <div>
          <h1>{title}</h1>
          {lead && <div class="lead">{lead}</div>}
        </div>
        {actions && <div class="buttons">{actions}</div>}
      </header>
      {children}
    </>
  );
}

export function Card({ title, actions, children }: Partial<Titled>) {
  return (
    <section class="card" aria-label={title}>
      {(title || actions) && (
        <header>
          <h2>{title}</h2>
          {actions && <div class="buttons">{actions}</div>}
        </header>
      )}
      {children}
    </section>
  );
}

export function Stat({
  name,
  value,
  note,
  href,
}: Record<"name" | "value", string> & { note?: string; href?: string }) {
  const Element = href ? "a" : "div";
  return (
    <Element class="stat" href={href}>
      <span class="muted">{name}</span>
      <strong>{value}</strong>
      <small class="muted">{note}</small>
    </Element>
  );
}

export function Tabs({ tabs, current }: { tabs: [name: string, href: string][]; current: string }) {
  return (
    <nav class="tabs" aria-label="Views">
      {tabs.map(([name, href]) => (
        <a key={name} href={href} aria-current={href === current ? "page" : undefined}>
          {name}
        </a>
      ))}
    </nav>
  );
}

export function Empty({ icon, title, children }: Titled & { icon: IconName }) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Notice({ tone, children }: { tone: "bad" | "warn" | "info"; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      {tone !== "info" && <Icon name="alert" />}
      <div>{children}</div>
    </div>
  );
}

/** The loading and the error state of anything that is loaded. */
export function Loaded<Value>({
  from,
  children,
}: {
  from: Loading<Value>;
  children(value: Value): ComponentChildren;
}) {
  const { value, error, busy, reload } = from;
  return (
    <>
      {error && (
        <Notice tone="bad">
          {error} {value !== undefined && "What is shown may be out of date. "}
          <button type="button" class="link" disabled={busy} onClick={reload}>
            Try again
          </button>
        </Notice>
      )}
      {value !== undefined && children(value)}
      {value === undefined && !error && (
        <div class="skeleton" role="status" aria-label="Loading">
          <span />
          <span />
          <span />
        </div>
      )}
    </>
  );
}
