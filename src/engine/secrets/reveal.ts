import { Problem } from "../../core/problem.ts";
import { mayHaveApplied } from "../journal/outcome.ts";
import { unsealStep } from "../journal/sealed-step.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { loadChange } from "../runtime/change-visibility.ts";

/** The secrets that a change generated or got from the provider, by name. Needs a person, or `allowReveal` on the connection. */
export async function revealChange(scope: CallScope, id: string): Promise<Record<string, string>> {
  const { sealer } = await scope.engine.journal();
  const steps = (await loadChange(scope, id)).steps.filter(
    (step) => mayHaveApplied(step) && step.generated.length > 0,
  );
  if (steps.length === 0) throw new Problem("not_found", `${id} has not put any generated secret in place.`);

  const allowing = scope.connections.filter(({ allowReveal }) => allowReveal).map(({ name }) => name);
  const forbidden = steps.find((step) => !allowing.includes(step.connection));
  if (forbidden && !scope.caller.person) {
    throw new Problem(
      "capability",
      `Secrets are revealed to a person at a terminal, or where "allowReveal" is set, which "${forbidden.connection}" does not have.`,
    );
  }
  return Object.fromEntries(steps.flatMap((step) => Object.entries(unsealStep(sealer, step).generated)));
}
