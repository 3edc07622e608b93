import { type MapNode, TIERS, type Tier } from "../../core/topology-map.ts";

export const BOX_HEIGHT = 48;
const BOX_GAP = 10;
/** The room for a line that passes through a column. */
const LANE_HEIGHT = 4;

/** A box, or a lane that a line to `target` passes through. `y` is its vertical centre. */
export interface Slot {
  column: number;
  y: number;
  target: MapNode;
  isBox: boolean;
}

export interface Line {
  from: MapNode;
  to: MapNode;
  slots: Slot[];
}

export interface Layout {
  tiers: Tier[];
  boxes: Slot[];
  lines: Line[];
  height: number;
}

export type NodesById = Map<string, MapNode>;

/** A node and its direct and indirect dependencies, ordered by tier. */
export function withDependencies(places: NodesById, start: MapNode): MapNode[] {
  const found = new Set([start]);
  for (const place of found) {
    for (const id of [...place.leadsTo, ...place.uses]) {
      const next = places.get(id);
      if (next) found.add(next);
    }
  }
  return [...found].sort((one, other) => TIERS.indexOf(one.tier) - TIERS.indexOf(other.tier));
}

/**
 * The nodes with no incoming edge: domains, and resources without one. Sorted so that those on one machine are
 * adjacent.
 */
export function startsOf(places: NodesById): MapNode[] {
  const reached = new Set([...places.values()].flatMap(({ leadsTo, uses }) => [...leadsTo, ...uses]));
  return [...places.values()]
    .filter(({ id }) => !reached.has(id))
    .map((place) => ({ place, key: orderOf(withDependencies(places, place)) }))
    .sort((one, other) => one.key.localeCompare(other.key))
    .map(({ place }) => place);
}

/** A path's sort key, from its machine outward. Paths that end at a broken node sort first, and single nodes last. */
function orderOf(path: MapNode[]): string {
  const group = [path.length === 1, path.at(-1)?.state !== "broken"].map(Number).join("");
  const inward = path.map(({ tier, name }) => `${TIERS.length - TIERS.indexOf(tier)} ${name}`).reverse();
  return [group, ...inward].join(" ");
}

/** Uses a column for each tier, and a row for the nodes that each path adds. No line runs behind a box. */
export function layOut(paths: MapNode[][]): Layout {
  const tiers = TIERS.filter((tier) => paths.some((path) => path.some((place) => place.tier === tier)));
  const bottoms = tiers.map(() => -BOX_GAP);
  const slots = new Map<string, Slot>();
  const lines: Line[] = [];

  for (const path of paths) {
    const added: Slot[] = [];
    const slotFor = (target: MapNode, column: number): Slot => {
      const key = `${column} ${target.id}`;
      const slot = slots.get(key) ?? { column, y: 0, target, isBox: tiers[column] === target.tier };
      if (!slots.has(key)) added.push(slot);
      slots.set(key, slot);
      return slot;
    };
    const columnOf = ({ tier }: MapNode) => tiers.indexOf(tier);

    for (const from of path.filter((place) => !slots.has(`${columnOf(place)} ${place.id}`))) {
      const start = slotFor(from, columnOf(from));
      for (const to of path.filter(
        (place) => from.leadsTo.includes(place.id) && columnOf(place) > start.column,
      )) {
        const onward = Array.from({ length: columnOf(to) - start.column }, (_, step) =>
          slotFor(to, start.column + step + 1),
        );
        lines.push({ from, to, slots: [start, ...onward] });
      }
    }
    placeInRow(added, bottoms);
  }
  const boxes = [...slots.values()].filter(({ isBox }) => isBox);
  return { tiers, boxes, lines, height: Math.max(0, ...bottoms) };
}

/** Aligns slots in the highest row that has room. Slots that share a column are stacked. */
function placeInRow(slots: Slot[], bottoms: number[]): void {
  const halfOf = ({ isBox }: Slot) => (isBox ? BOX_HEIGHT : LANE_HEIGHT) / 2;
  const highestFor = (slot: Slot) => (bottoms[slot.column] ?? 0) + BOX_GAP + halfOf(slot);
  const row = Math.max(...slots.map(highestFor));
  for (const slot of slots) {
    slot.y = Math.max(row, highestFor(slot));
    bottoms[slot.column] = slot.y + halfOf(slot);
  }
}
