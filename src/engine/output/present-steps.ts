import { type JsonObject, toTable } from "../../core/result.ts";
import type { StepRecord } from "../../store/change.ts";
import { stepMessage } from "../journal/outcome.ts";

export function stepTable(steps: StepRecord[]) {
  return toTable(
    steps.map((step) => ({
      title: step.title,
      outcome: step.verdict?.outcome ?? step.progress,
      message: stepMessage(steps, step),
    })),
  );
}

export function diffTable(steps: StepRecord[], withTargets: boolean) {
  const rows: JsonObject[] = steps.flatMap(({ target, operation, diff }) => {
    // A resource that does not exist yet has no ref, and nor does one without a resource kind.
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
