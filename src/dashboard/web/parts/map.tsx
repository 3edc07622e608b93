import { useMemo, useState } from "preact/hooks";
import type { MapNode, Tier } from "../../../core/topology-map.ts";
import { BOX_HEIGHT, type Line, layOut, type NodesById, withDependencies } from "../map-layout.ts";
import { hrefOf } from "../route.ts";

const HEADINGS: Record<Tier, string> = {
  domain: "Domains",
  route: "Routes",
  workload: "Apps and databases",
  platform: "Platforms",
  machine: "Machines",
};

/** How much of a column's width a box takes. */
const BOX_SHARE = 0.82;

/** A graph on a wide screen, and one list for each path on a narrow one. */
export function TopologyGraph({ places, starts }: { places: NodesById; starts: MapNode[] }) {
  const paths = useMemo(() => starts.map((start) => withDependencies(places, start)), [places, starts]);
  const { tiers, boxes, lines, height } = useMemo(() => layOut(paths), [paths]);
  const [pointed, point] = useState<MapNode>();
  const lit = pointed && new Set(paths.filter((path) => path.includes(pointed)).flat());
  const width = tiers.length - 1 + BOX_SHARE;
  const percent = (columns: number) => `${(100 * columns) / width}%`;

  return (
    <>
      <div class="graph">
        <div class="headings">
          {tiers.map((tier, column) => (
            <h3 key={tier} style={{ left: percent(column) }}>
              {HEADINGS[tier]}
            </h3>
          ))}
        </div>
        <div class="canvas" style={{ height: `${height}px` }}>
          <svg viewBox={`0 0 ${width} ${height}`} preserveAspectRatio="none" aria-hidden="true">
            {lines.map((line) => {
              const isBroken = line.to.state === "broken";
              const isDim = lit && !(lit.has(line.from) && lit.has(line.to));
              const classes = `${isBroken ? "broken" : ""} ${isDim ? "dim" : ""}`;
              return <path key={`${line.from.id} ${line.to.id}`} class={classes} d={pathOf(line)} />;
            })}
          </svg>
          {boxes.map(({ target, column, y }) => (
            <div
              key={target.id}
              class={lit && !lit.has(target) ? "slot dim" : "slot"}
              style={{ left: percent(column), width: percent(BOX_SHARE), top: `${y - BOX_HEIGHT / 2}px` }}
            >
              <Box place={target} onPoint={point} />
            </div>
          ))}
        </div>
      </div>
      <div class="ways">
        {paths.map((path) => (
          <ol key={path[0]?.id}>
            {path.map((place) => (
              <li key={place.id}>
                <Box place={place} />
              </li>
            ))}
          </ol>
        ))}
      </div>
    </>
  );
}

function Box({ place, onPoint }: { place: MapNode; onPoint?(place?: MapNode): void }) {
  const { id, tier, name, note, state } = place;
  const [enter, leave] = [() => onPoint?.(place), () => onPoint?.()];
  return (
    <a
      class={`place ${state}`}
      href={hrefOf(tier === "domain" ? "domain" : "resource", id)}
      title={`${name}\n${note}`}
      aria-label={`${name}, ${note}${state === "ok" ? "" : `, ${state}`}`}
      onMouseEnter={enter}
      onFocus={enter}
      onMouseLeave={leave}
      onBlur={leave}
    >
      <strong>{name}</strong>
      <small>{note}</small>
    </a>
  );
}

/** From each slot's right edge to the next one's left, in columns and pixels. */
function pathOf({ slots }: Line): string {
  return slots
    .map(({ column, y, isBox }, index) => {
      const before = slots[index - 1];
      if (!before) return `M${column + BOX_SHARE} ${y}`;
      const middle = column - (1 - BOX_SHARE) / 2;
      return `C${middle} ${before.y} ${middle} ${y} ${column} ${y}${isBox ? "" : `h${BOX_SHARE}`}`;
    })
    .join("");
}
