import { useMemo, useState } from "preact/hooks";
import { counted } from "../../../core/counted.ts";
import type { MapFinding, TopologyMap } from "../../../core/topology-map.ts";
import { load, readTool } from "../api.ts";
import { label } from "../format.ts";
import { useLoad } from "../hooks.ts";
import { type NodesById, startsOf, withDependencies } from "../map-layout.ts";
import { CallButton } from "../parts/acting.tsx";
import { Refresh, Search } from "../parts/controls.tsx";
import { Card, Empty, Loaded, Page, Tabs } from "../parts/layout.tsx";
import { TopologyGraph } from "../parts/map.tsx";
import { Badge, Linked } from "../parts/marks.tsx";
import { NotChecked, ResultView } from "../parts/result.tsx";
import { useFixSelection } from "../parts/selection.tsx";
import { hrefOf } from "../route.ts";

const MAP_EVERY_MS = 300_000;
const MAX_DRAWN = 60;
const MAX_FINDINGS = 20;

export const TOPOLOGY_TABS: [string, string][] = [
  ["Map", hrefOf("infrastructure")],
  ["Resources", hrefOf("infrastructure", "resources")],
];

export function MapPage() {
  const map = useLoad("map", () => load<TopologyMap>("map"), MAP_EVERY_MS);
  return (
    <Page title="Infrastructure" lead="From each domain to its machine." actions={<Refresh of={map} />}>
      <Tabs tabs={TOPOLOGY_TABS} current={hrefOf("infrastructure")} />
      <Loaded from={map}>{(value) => <Drawn map={value} />}</Loaded>
    </Page>
  );
}

function Drawn({ map }: { map: TopologyMap }) {
  const [filter, setFilter] = useState("");
  const places: NodesById = useMemo(() => new Map(map.places.map((place) => [place.id, place])), [map]);
  const all = useMemo(() => startsOf(places), [places]);
  const { starts, hidden } = useMemo(() => {
    const wanted = filter.trim().toLowerCase();
    const matching = all.filter((start) =>
      withDependencies(places, start).some(({ name }) => name.toLowerCase().includes(wanted)),
    );
    const brokenFirst = matching.toSorted(
      (one, other) => Number(one.state === "ok") - Number(other.state === "ok"),
    );
    const drawn = new Set(brokenFirst.slice(0, MAX_DRAWN));
    return { starts: matching.filter((start) => drawn.has(start)), hidden: matching.length - drawn.size };
  }, [places, all, filter]);

  return (
    <>
      <Findings findings={map.findings} places={places} />
      <Card title="Map" actions={<Search name="Filter the map" value={filter} onChange={setFilter} />}>
        {starts.length > 0 ? (
          <TopologyGraph places={places} starts={starts} />
        ) : (
          <Empty icon="infrastructure" title={filter ? "Nothing has that name" : "Nothing to draw"}>
            {!filter && "Domains, apps and machines appear here once a connection reports them."}
          </Empty>
        )}
        {hidden > 0 && <p class="muted">{hidden} more are not drawn. Filter to see them.</p>}
        <NotChecked entries={map.unchecked} />
      </Card>
    </>
  );
}

function Findings({ findings, places }: { findings: MapFinding[]; places: NodesById }) {
  const shown = findings.slice(0, MAX_FINDINGS);
  const { bar, tickBox } = useFixSelection(shown.map(({ fix }) => fix));
  if (findings.length === 0) return null;
  return (
    <Card title={counted(findings.length, "finding")}>
      {bar}
      <ul class="rows findings">
        {shown.map(({ weight, hop, ref, evidence, fix, domains }, index) => (
          <li key={index}>
            <span>{tickBox(fix, evidence)}</span>
            <Badge>{weight}</Badge>
            <div>
              <p>{evidence}</p>
              <small class="muted">
                <Linked text={ref} name={`${label(hop)} ${places.get(ref)?.name ?? ""}`.trim()} />
                {domains.length > 0 &&
                  ` · ${domains.length > 3 ? counted(domains.length, "domain") : domains.join(", ")}`}
                {typeof fix === "string" && ` · ${fix}`}
              </small>
            </div>
            {typeof fix !== "string" && <CallButton call={fix} primary={weight === "cause"} />}
          </li>
        ))}
      </ul>
      {findings.length > MAX_FINDINGS && (
        <p class="muted">These are the first {MAX_FINDINGS}, causes first.</p>
      )}
    </Card>
  );
}

export function DomainPage({ domain }: { domain: string }) {
  const diagnosis = useLoad(domain, () => readTool("diagnose", { target: domain }));
  return (
    <Page title={domain} lead="Each hop on a request's path." actions={<Refresh of={diagnosis} />}>
      <Card>
        <Loaded from={diagnosis}>
          {(result) => <ResultView result={{ ...result, next: [] }} showsOutcome={false} />}
        </Loaded>
      </Card>
    </Page>
  );
}
