export const rows = [];

/** One figure, the peer's where it has one, and the target: at most `most`, or at least `least`. */
export function report(measure: string, ours: number, { theirs, most, least }: Record<string, number> = {}) {
  const round = (value) => (value === undefined ? "" : Number(value.toFixed(value < 100 ? 2 : 0)));
  const target = [
    most !== undefined && `<= ${round(most)}`,
    least !== undefined && `>= ${round(least)}`,
  ].filter(Boolean);
  const met = target.length === 0 ? "" : !(ours > most || ours < least);
  rows.push({ measure, stackhand: round(ours), "coolify-mcp": round(theirs), target: target.join(), met });
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}
