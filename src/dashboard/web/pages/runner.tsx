import { useState } from "preact/hooks";
import { isJsonObject } from "../../../core/result.ts";
import type { Runnable } from "../../contract.ts";
import { load, readTool } from "../api.ts";
import { recordsOf } from "../format.ts";
import { useDebounced, useLoad } from "../hooks.ts";
import { Search } from "../parts/controls.tsx";
import { Card, Empty, Loaded, Page } from "../parts/layout.tsx";
import { Badge } from "../parts/marks.tsx";
import { hrefOf } from "../route.ts";
import { RunForm } from "./run-form.tsx";

const MAX_HITS = 20;

type Entry = Record<"id" | "effect" | "summary", string>;

export function RunnerPage({ id }: { id?: string }) {
  const [typed, setTyped] = useState("");
  const query = useDebounced(typed.trim());
  const entries = useLoad(query, () => entriesFor(query));
  return (
    <Page title="Run" lead="Any tool or operation, through the same gate as an agent's call.">
      <div class="runner">
        <div class="stack">
          {id ? (
            <Chosen key={id} id={id} />
          ) : (
            <Card>
              <Empty icon="run" title="Choose a tool, or search for an operation">
                A change is shown as a plan first, and runs when you approve it.
              </Empty>
            </Card>
          )}
        </div>
        <Card>
          <Search name="Search operations" value={typed} onChange={setTyped} />
          <Loaded from={entries}>
            {(found) =>
              found.length === 0 ? (
                <p class="muted">Nothing matches. Try a verb and a noun.</p>
              ) : (
                <Menu entries={found} current={id} />
              )
            }
          </Loaded>
        </Card>
      </div>
    </Page>
  );
}

async function entriesFor(query: string): Promise<Entry[]> {
  const tools = (await load<Runnable[]>("tools")).filter(({ id }) => id.includes(query.toLowerCase()));
  if (!query) return tools;
  const { data } = await readTool("search_operations", { query, limit: MAX_HITS });
  // An exact id is answered with that one operation.
  const hits = isJsonObject(data) && "id" in data ? [data] : recordsOf(data);
  return [
    ...tools,
    ...hits.map(({ id, effect, summary }) => ({ id: `${id}`, effect: `${effect}`, summary: `${summary}` })),
  ];
}

function Menu({ entries, current }: { entries: Entry[]; current?: string }) {
  return (
    <nav class="menu" aria-label="Tools and operations">
      {entries.map(({ id, effect, summary }) => (
        <a
          key={id}
          href={hrefOf("run", id)}
          title={summary}
          aria-current={id === current ? "page" : undefined}
        >
          <span class="mono">{id}</span>
          <Badge>{effect}</Badge>
        </a>
      ))}
    </nav>
  );
}

function Chosen({ id }: { id: string }) {
  const runnable = useLoad(id, async () => {
    const tool = (await load<Runnable[]>("tools")).find((each) => each.id === id);
    return tool ?? load<Runnable>(`operations/${encodeURIComponent(id)}`);
  });
  return <Loaded from={runnable}>{(value) => <RunForm runnable={value} />}</Loaded>;
}
