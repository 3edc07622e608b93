import { Problem } from "../core/problem.ts";
import { loadChange } from "./follow.ts";
import { leftATrace } from "./outcome.ts";
import type { StepSecrets } from "./prepare.ts";
import type { Scope } from "./scope.ts";

/** The secrets that a change generated or was issued, by name. They are for a person, or a connection with `allowReveal`. */
export async function revealChange(scope: Scope, id: string): Promise<Record<string, string>> {
  const { sealer } = await scope.engine.journal();
  const steps = (await loadChange(scope, id)).steps.filter(
    (step) => leftATrace(step) && step.generated.length > 0,
  );
  if (steps.length === 0) throw new Problem("not_found", `${id} has not put any generated secret in place.`);

  const allowing = scope.connections.filter(({ allowReveal }) => allowReveal).map(({ name }) => name);
  const closed = steps.find((step) => !allowing.includes(step.connection));
  if (closed && !scope.caller.person) {
    throw new Problem(
      "capability",
      `Secrets are revealed to a person at a terminal, or where "allowReveal" is set, which "${closed.connection}" does not have.`,
    );
  }
  return Object.fromEntries(
    steps.flatMap((step) => Object.entries(sealer.open<StepSecrets>(step.sealed).generated)),
  );
}
