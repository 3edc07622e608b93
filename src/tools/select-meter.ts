import { Problem } from "../core/problem.ts";

const MAX_STEPS = 2_000_000;
/** A value may be twice as large as the data, and this much more. */
const SPARE_SIZE = 2 ** 20;
/** How many copied or compared characters count as one step. */
const SIZE_PER_STEP = 50;
const STEPS_PER_LIBRARY_CALL = 10;
/** About the depth of a sort over the longest list that the other limits let through. */
const SORT_PASSES = 16;
/** The size of a value, apart from its characters. */
const OVERHEAD = 8;

/** Counts the work of one `select`. Both limits follow from the expression and the data alone, never from a clock. */
export class SelectionMeter {
  private stepsLeft = MAX_STEPS;
  private readonly maxSize: number;
  /** A list may hold the same value many times over, so each is measured once. */
  private readonly sizes = new Map<object, number>();

  constructor(data: unknown) {
    this.maxSize = 2 * this.sizeOf(data) + SPARE_SIZE;
  }

  /** Counts the evaluation of one node, whose result is `value`. */
  countStep(value: unknown): unknown {
    this.spend(1);
    this.requireSizeWithinLimit(this.sizeOf(value));
    return value;
  }

  /** Counts a pass over all of a value. */
  countScan<Value>(value: Value, passes = 1): Value {
    this.spend((passes * this.sizeOf(value)) / SIZE_PER_STEP);
    return value;
  }

  countLibraryCall(values: unknown[], sorts: boolean): unknown[] {
    this.spend(STEPS_PER_LIBRARY_CALL);
    return values.map((value) => this.countScan(value, sorts ? SORT_PASSES : 1));
  }

  requireSizeWithinLimit(size: number): void {
    if (size > this.maxSize) throw tooLarge("makes a value more than 1 MiB above twice the size of the data");
  }

  private spend(steps: number): void {
    this.stepsLeft -= steps;
    if (this.stepsLeft < 0) throw tooLarge(`takes more than ${MAX_STEPS.toLocaleString("en")} steps`);
  }

  private sizeOf(value: unknown): number {
    if (typeof value === "string") return OVERHEAD + value.length;
    if (typeof value !== "object" || value === null) return OVERHEAD;
    let size = this.sizes.get(value);
    if (size !== undefined) return size;
    size = OVERHEAD;
    if (Array.isArray(value)) for (const item of value) size += this.sizeOf(item);
    else for (const [key, member] of Object.entries(value)) size += key.length + this.sizeOf(member);
    this.sizes.set(value, size);
    return size;
  }
}

function tooLarge(what: string): Problem {
  return new Problem("too_large", `"select" ${what}. Filter first, or pick fewer fields: [].{name: name}`);
}
