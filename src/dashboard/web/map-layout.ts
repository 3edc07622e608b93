import { type Place, TIERS, type Tier } from "../../core/estate-map.ts";

export const BOX_HEIGHT = 48;
const BOX_GAP = 10;
/** The room for a line that passes through a column. */
const LANE_HEIGHT = 4;

/** A box, or without `place` a lane on the way to `target`. `y` is its middle. */
export interface Slot {
  column: number;
  y: number;
  target: Place;
  place?: Place;
  feeders: Slot[];
}

export interface Line {
  from: Place;
  to: Place;
  slots: Slot[];
}

export interface Layout {
  tiers: Tier[];
  boxes: Slot[];
  lines: Line[];
  height: number;
}

export type Places = Map<string, Place>;

/** A place, and all that it stands on. */
export function beneath(places: Places, start: Place): Place[] {
  const found = new Set([start]);
  for (const place of found) {
    for (const id of [...place.leadsTo, ...place.uses]) {
      const next = places.get(id);
      if (next) found.add(next);
    }
  }
  return [...found].sort((one, other) => TIERS.indexOf(one.tier) - TIERS.indexOf(other.tier));
}

/** What nothing leads to: domains, and whatever has none. Those that end on one machine come together. */
export function startsOf(places: Places): Place[] {
  const reached = new Set([...places.values()].flatMap(({ leadsTo, uses }) => [...leadsTo, ...uses]));
  const keyed = [...places.values()]
    .filter(({ id }) => !reached.has(id))
    .map((place) => {
      const inward = beneath(places, place).reverse();
      return {
        place,
        key: inward.map(({ tier, name }) => `${TIERS.length - TIERS.indexOf(tier)} ${name}`).join(" "),
      };
    });
  return keyed.sort((one, other) => one.key.localeCompare(other.key)).map(({ place }) => place);
}

/** A column for each tier that has something. No line runs behind a box. */
export function layOut(shown: Place[]): Layout {
  const tiers = TIERS.filter((tier) => shown.some((place) => place.tier === tier));
  const slots = new Map<string, Slot>();
  const slotFor = (target: Place, column: number): Slot => {
    const key = `${column} ${target.id}`;
    const place = tiers[column] === target.tier ? target : undefined;
    const slot = slots.get(key) ?? { column, y: 0, target, place, feeders: [] };
    slots.set(key, slot);
    return slot;
  };
  const boxOf = (place: Place) => slotFor(place, tiers.indexOf(place.tier));
  const boxes = shown.map(boxOf);

  const byId = new Map(shown.map((place) => [place.id, place]));
  const lines = shown.flatMap((from) =>
    from.leadsTo.flatMap((id): Line[] => {
      const to = byId.get(id);
      if (!to) return [];
      let last = boxOf(from);
      const way = [last];
      while (last.column < boxOf(to).column) {
        const next = slotFor(to, last.column + 1);
        next.feeders.push(last);
        way.push(next);
        last = next;
      }
      return way.length > 1 ? [{ from, to, slots: way }] : [];
    }),
  );

  const all = [...slots.values()];
  const heights = tiers.map((_, column) =>
    stack(
      all.filter((slot) => slot.column === column),
      all,
    ),
  );
  return { tiers, boxes, lines, height: Math.max(0, ...heights) };
}

/** Puts each slot level with what feeds it, as far as the others leave room. Returns the column's height. */
function stack(column: Slot[], all: Slot[]): number {
  const wishes = column.map((slot) => {
    const users =
      slot.feeders.length > 0
        ? slot.feeders
        : all.filter(({ place }) => place?.uses.includes(slot.target.id));
    const mean = users.reduce((sum, { y }) => sum + y, 0) / users.length;
    return { slot, wish: users.length > 0 ? mean : undefined };
  });
  const last = Number.MAX_SAFE_INTEGER;
  let bottom = -BOX_GAP;
  for (const { slot, wish } of wishes.sort((one, other) => (one.wish ?? last) - (other.wish ?? last))) {
    const half = (slot.place ? BOX_HEIGHT : LANE_HEIGHT) / 2;
    slot.y = Math.max(wish ?? 0, bottom + BOX_GAP + half);
    bottom = slot.y + half;
  }
  return bottom;
}
