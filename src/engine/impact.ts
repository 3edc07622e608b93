import { parseRef } from "../core/ref.ts";
import { dependentsOf, describeDependents } from "../estate/dependents.ts";
import type { Impact } from "../store/change.ts";
import { surveyEstate } from "./estate.ts";
import type { PreparedWork } from "./prepare.ts";
import type { Scope } from "./scope.ts";

/** The plan matters more than what it can say of the neighbours. */
const PATIENCE_MS = 3000;
const MOST_TARGETS = 10;

/** What else depends on the resources that a change endangers or interrupts. */
export async function impactOf(scope: Scope, works: PreparedWork[]): Promise<Impact | undefined> {
  const endangered = works.filter(({ link, step, interrupts }) => {
    const kind = parseRef(step.target ?? "")?.kind ?? "";
    return link.provider.roles?.[kind] && (interrupts || step.dangers.length > 0);
  });
  const refs = [...new Set(endangered.map(({ step }) => step.target ?? ""))];
  if (refs.length === 0) return undefined;

  const { estate, unchecked } = await surveyEstate(scope, { patienceMs: PATIENCE_MS });
  const nodes = refs.flatMap((ref) => estate.get(ref) ?? []);
  const found = (await dependentsOf(estate, nodes)).filter(({ dependents }) => dependents.length > 0);
  const silent = unchecked.map(({ source }) => source);
  const sentences = [
    ...found
      .slice(0, MOST_TARGETS)
      .flatMap(({ node, dependents }) => describeDependents(node, dependents) ?? []),
    ...(found.length > MOST_TARGETS
      ? [`Others depend on ${found.length - MOST_TARGETS} more of its targets.`]
      : []),
    ...(silent.length > 0 ? [`What depends on it at ${silent.join(", ")} is not known.`] : []),
  ];
  if (sentences.length === 0) return undefined;
  const holders = [...found.flatMap(({ dependents }) => dependents), ...estate.gaps].map(
    ({ holder }) => holder.name,
  );
  return { connections: [...new Set(holders)], sentences: scope.redactor.value(sentences) };
}
