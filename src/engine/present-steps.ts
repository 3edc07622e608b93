import { type Fields, toTable } from "../core/result.ts";
import type { Step } from "../store/change.ts";
import { messageOf } from "./outcome.ts";

export function stepTable(steps: Step[]) {
  return toTable(
    steps.map((step) => ({
      title: step.title,
      outcome: step.verdict?.outcome ?? step.progress,
      message: messageOf(steps, step),
    })),
  );
}

export function diffTable(steps: Step[], withTargets: boolean) {
  const rows: Fields[] = steps.flatMap(({ target, operation, diff }) => {
    // What is not made yet has no ref, and neither has what belongs to no kind.
    const subject = target ? { ref: target } : { operation };
    return diff.map((difference) => ({ ...(withTargets && subject), ...difference }));
  });
  const subjects = ["ref", "operation"].filter((column) => rows.some((row) => row[column]));
  return rows.length > 0 ? toTable(rows, [...subjects, "field", "before", "after"]) : undefined;
}

export function distinct(texts: string[]): string[] {
  return [...new Set(texts)];
}

export function listed(texts: string[]): string[] | undefined {
  return texts.length > 0 ? distinct(texts) : undefined;
}
