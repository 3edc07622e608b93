import { useState } from "preact/hooks";
import { isJsonObject } from "../../../core/result.ts";
import type { ChangeDetail, ChangeRow } from "../../contract.ts";
import { load } from "../api.ts";
import { money, sentence, textsOf } from "../format.ts";
import { type Loading, useLoad } from "../hooks.ts";
import { Decision } from "../parts/decision.tsx";
import { Card, Empty, Loaded, Page, Tabs } from "../parts/layout.tsx";
import { Badge, Time } from "../parts/marks.tsx";
import { ResultView } from "../parts/result.tsx";
import { hrefOf } from "../route.ts";
import { Audit, History } from "./history.tsx";

const FOLLOW_EVERY_MS = 3000;

const TABS: [string, string][] = [
  ["Waiting", hrefOf("changes")],
  ["History", hrefOf("changes", "history")],
  ["Audit log", hrefOf("changes", "audit")],
];

export function ChangesPage({
  plans,
  view,
  name,
}: {
  plans: Loading<ChangeRow[]>;
  view?: string;
  name?: string;
}) {
  const views = { history: <History />, audit: <Audit name={name} /> };
  const known = view === "history" || view === "audit" ? view : undefined;
  return (
    <Page title="Changes" lead="What agents want to do, and what has been done.">
      <Tabs tabs={TABS} current={known ? hrefOf("changes", known) : hrefOf("changes")} />
      {known ? views[known] : <Loaded from={plans}>{(rows) => <Waiting plans={rows} />}</Loaded>}
    </Page>
  );
}

function Waiting({ plans }: { plans: ChangeRow[] }) {
  if (plans.length === 0) {
    return (
      <Card>
        <Empty icon="check" title="No plan is waiting">
          Destructive and billed changes wait here for your decision, for up to 24 hours.
        </Empty>
      </Card>
    );
  }
  return (
    <>
      {plans.map((plan) => (
        <WaitingPlan key={plan.id} plan={plan} />
      ))}
    </>
  );
}

/** Links to the plan's page for the decision, so that no other plan's button can move under the pointer. */
function WaitingPlan({ plan }: { plan: ChangeRow }) {
  const { value } = useLoad(plan.id, () => load<ChangeDetail>(`changes/${plan.id}`));
  return (
    <a class="card plan" href={hrefOf("change", plan.id)}>
      <div>
        <h2>{sentence(plan.title)}</h2>
        <p class="muted">
          <Origin change={plan} />
        </p>
        {value && <p>{summaryOf(value)}</p>}
      </div>
      <span class="button">Review</span>
    </a>
  );
}

function summaryOf({ result: { data } }: ChangeDetail): string {
  const { dangers, impact, price } = isJsonObject(data) ? data : {};
  const monthly =
    isJsonObject(price) && isJsonObject(price.monthly) && money(price.monthly.gross, price.currency);
  return [monthly && `${monthly} a month.`, textsOf(dangers)[0], textsOf(impact)[0]]
    .filter(Boolean)
    .join(" ");
}

function Origin({ change: { effect, by, at, approvedByPerson } }: { change: ChangeRow }) {
  return (
    <>
      <Badge>{effect}</Badge> From {by}, <Time at={at} />
      {approvedByPerson && ", approved by a person"}
    </>
  );
}

export function ChangeDetailPage({ id }: { id: string }) {
  const [isPending, setPending] = useState(true);
  const detail = useLoad(
    id,
    async () => {
      const loaded = await load<ChangeDetail>(`changes/${encodeURIComponent(id)}`);
      setPending(loaded.state === "planned" || loaded.result.verification === "pending");
      return loaded;
    },
    isPending ? FOLLOW_EVERY_MS : undefined,
  );
  const { value } = detail;
  return (
    <Page title={value ? sentence(value.title) : id} lead={value && <Origin change={value} />}>
      <Card>
        <Loaded from={detail}>
          {({ result }) => (
            <>
              <ResultView result={result} showsChange={false} />
              {result.outcome === "planned" && <Decision plan={result} />}
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
