import type { Change } from "../../store/change.ts";
import { mayHaveApplied } from "../journal/outcome.ts";

/** Repeating a `set_env` that stopped half way would give the other targets another generated value. */
export function howToFinishRotation({ tool, steps }: Change): string[] {
  if (tool !== "set_env") return [];
  const names = new Set(steps.flatMap((step) => (step.progress === "skipped" ? step.generated : [])));
  return [...names].flatMap((name) => {
    const holder = steps.find(
      (step) => step.generated.includes(name) && mayHaveApplied(step) && step.verdict?.outcome === "ok",
    );
    if (!holder?.group) return [];
    const reference = `{{${holder.group}#env.${name}}}`;
    return `To give the skipped targets the same ${name}, set it to ${reference}. {{generate}} would make another.`;
  });
}
