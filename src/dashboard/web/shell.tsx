import { useEffect, useRef, useState } from "preact/hooks";
import type { NextCall } from "../../core/result.ts";
import type { ChangeRow } from "../contract.ts";
import { load, signOut } from "./api.ts";
import { label } from "./format.ts";
import { type Loading, useLoad, useTask } from "./hooks.ts";
import { BridgesPage } from "./pages/bridges.tsx";
import { ChangeDetailPage, ChangesPage } from "./pages/changes.tsx";
import { CostPage } from "./pages/cost.tsx";
import { KeysPage } from "./pages/keys.tsx";
import { ResourcePage } from "./pages/resource.tsx";
import { ResourcesPage } from "./pages/resources.tsx";
import { RunnerPage } from "./pages/runner.tsx";
import { StatusPage } from "./pages/status.tsx";
import { DomainPage, MapPage } from "./pages/topology.tsx";
import { CallContext } from "./parts/acting.tsx";
import { CallDialog } from "./parts/call-dialog.tsx";
import { Icon } from "./parts/icon.tsx";
import { Empty, Notice, Page } from "./parts/layout.tsx";
import { hrefOf, useRoute } from "./route.ts";
import { toggleTheme } from "./theme.ts";

const PLANS_EVERY_MS = 5000;
const SECTIONS = ["status", "infrastructure", "cost", "changes", "keys", "bridges", "run"] as const;
const SECTION_OF: Record<string, string> = {
  resource: "infrastructure",
  domain: "infrastructure",
  change: "changes",
};

export function Shell() {
  const route = useRoute();
  const page = route[0] || "status";
  const plans = useLoad("plans", () => load<ChangeRow[]>("plans"), PLANS_EVERY_MS);
  const waiting = plans.value?.length ?? 0;
  const [call, setCall] = useState<NextCall>();
  const leaving = useTask();
  const main = useRef<HTMLElement>(null);

  useEffect(() => setCall(undefined), [route]);
  // A new page starts at its top, for the keyboard too.
  useEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page, route[1]]);

  return (
    <CallContext.Provider value={setCall}>
      <div class="shell">
        <header class="side">
          <a class="brand" href={hrefOf("status")}>
            <img src="icon.svg" alt="" />
            Stackhand
          </a>
          <nav aria-label="Sections">
            {SECTIONS.map((section) => (
              <a
                key={section}
                href={hrefOf(section)}
                aria-current={section === (SECTION_OF[page] ?? page) ? "page" : undefined}
              >
                <Icon name={section} />
                <span>{label(section)}</span>
                {section === "changes" && waiting > 0 && <b title="Plans waiting">{waiting}</b>}
              </a>
            ))}
          </nav>
          <div class="tools">
            <button type="button" class="quiet" onClick={toggleTheme}>
              <Icon name="theme" />
              <span>Theme</span>
            </button>
            <button type="button" class="quiet" onClick={() => leaving.start(signOut)}>
              <Icon name="leave" />
              <span>Sign out</span>
            </button>
          </div>
        </header>
        <main ref={main} tabIndex={-1}>
          {leaving.error && <Notice tone="bad">You are still signed in. {leaving.error}</Notice>}
          <Routed route={route} plans={plans} />
        </main>
      </div>
      {call && <CallDialog key={JSON.stringify(call)} call={call} onClose={() => setCall(undefined)} />}
    </CallContext.Provider>
  );
}

function Routed({ route: [page, first, second], plans }: { route: string[]; plans: Loading<ChangeRow[]> }) {
  if (!page || page === "status") return <StatusPage waiting={plans.value?.length} />;
  if (page === "infrastructure") return first === "resources" ? <ResourcesPage /> : <MapPage />;
  if (page === "domain" && first) return <DomainPage domain={first} />;
  if (page === "resource" && first) return <ResourcePage key={first} target={first} view={second} />;
  if (page === "cost") return <CostPage />;
  if (page === "changes") return <ChangesPage plans={plans} view={first} name={second} />;
  if (page === "change" && first) return <ChangeDetailPage key={first} id={first} />;
  if (page === "keys") return <KeysPage />;
  if (page === "bridges") return <BridgesPage />;
  if (page === "run") return <RunnerPage id={first} />;
  return (
    <Page title="Not found">
      <Empty icon="alert" title="There is no such page">
        <a href={hrefOf("status")}>Go to the status</a>
      </Empty>
    </Page>
  );
}
