import fc from "fast-check";
import { expect, test } from "vitest";
import { TIERS } from "../../core/topology-map.ts";
import { BOX_HEIGHT, layOut, startsOf, withDependencies } from "./map-layout.ts";

const topologies = fc
  .array(fc.record({ rank: fc.nat(TIERS.length - 1), links: fc.uniqueArray(fc.nat(24), { maxLength: 3 }) }), {
    maxLength: 25,
  })
  .map((drawn) =>
    drawn.map(({ rank, links }, index) => ({
      id: String(index),
      name: String(index),
      tier: TIERS[rank],
      state: "ok",
      leadsTo: links.filter((other) => drawn[other]?.rank > rank).map(String),
      uses: [],
    })),
  );

test("every place and every link is drawn once, and nothing runs behind a box", () => {
  fc.assert(
    fc.property(topologies, (list) => {
      const places = new Map(list.map((place) => [place.id, place]));
      const { boxes, lines } = layOut(startsOf(places).map((start) => withDependencies(places, start)));
      expect(boxes.map(({ target }) => target.id).sort()).toEqual([...places.keys()].sort());
      expect(lines.map(({ from, to }) => `${from.id} ${to.id}`).sort()).toEqual(
        list.flatMap(({ id, leadsTo }) => leadsTo.map((to) => `${id} ${to}`)).sort(),
      );
      const slots = [...new Set([...boxes, ...lines.flatMap((line) => line.slots)])];
      for (const box of boxes) {
        const overlaps = (other) => Math.abs(other.y - box.y) < (other.isBox ? BOX_HEIGHT : BOX_HEIGHT / 2);
        expect(slots.filter((other) => other.column === box.column && overlaps(other))).toEqual([box]);
      }
    }),
    { seed: Number(process.env.STACKHAND_TEST_SEED ?? 1) },
  );
});
