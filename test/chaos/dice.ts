import { SeededRandom } from "../../sandbox/kit/random.ts";

/** Seeded choices. Each user takes a stream of its own, so that one's timing does not shift another's draws. */
export class Dice extends SeededRandom {
  below(limit) {
    return Number.parseInt(this.hex(8), 16) % limit;
  }

  percent(chance) {
    return this.below(100) < chance;
  }

  pick(items) {
    return items.length === 0 ? undefined : items[this.below(items.length)];
  }

  shuffled(items) {
    const rest = [...items];
    return items.map(() => rest.splice(this.below(rest.length), 1)[0]);
  }

  /** Draws without putting back until none is left, so that even a short run meets them all. */
  deck(items) {
    let left = [];
    return () => {
      if (left.length === 0) left = this.shuffled(items);
      return left.pop();
    };
  }
}
