import type { Unchecked } from "../core/result.ts";
import { type Dependents, dependentsOf, describeDependents } from "../estate/dependents.ts";
import { resolveInZones, takeoverOf } from "../estate/dns.ts";
import type { Estate } from "../estate/graph.ts";
import type { Impact } from "../store/change.ts";
import type { Draft } from "./draft.ts";
import { surveyEstate } from "./estate.ts";
import { dangerOfInterrupting, interruptsOthers, partOf } from "./interruptions.ts";
import type { PreparedWork } from "./prepare.ts";
import type { Scope } from "./scope.ts";

/** The plan matters more than what it can say of the neighbours. */
const PATIENCE_MS = 3000;
const MOST_TARGETS = 10;

/** Adds to a change what depends on the resources that it endangers or interrupts, and the danger that follows. */
export async function addImpact(scope: Scope, { change, works }: Draft): Promise<void> {
  const endangered = works.filter(
    (work) => partOf(work) && (work.interrupts || work.hidesWildcard || work.step.dangers.length > 0),
  );
  if (endangered.length === 0) return;

  const around = endangered.map(({ step }) => step.target ?? "");
  const { estate, unchecked } = await surveyEstate(scope, { patienceMs: PATIENCE_MS, around });
  const nodeOf = ({ step }: PreparedWork) => estate.get(step.target ?? "");
  const found = await dependentsOf(estate, [...new Set(endangered.flatMap((work) => nodeOf(work) ?? []))]);
  change.impact = scope.redactor.value(describeImpact(estate, found, unchecked));

  const dangers = works.flatMap((work) => dangersOfHiding(estate, work));
  for (const work of works.filter(interruptsOthers)) {
    const own = found.find(({ node }) => node === nodeOf(work));
    const danger = await dangerOfInterrupting(scope, estate, work, own);
    if (danger) dangers.push(danger);
  }
  change.dangers.push(...scope.redactor.value(dangers));
  if (dangers.length > 0) change.effect = "destructive";
}

function dangersOfHiding(estate: Estate, { hidesWildcard, step }: PreparedWork): string[] {
  if (!hidesWildcard) return [];
  const { domain, addresses } = hidesWildcard;
  const moves = resolveInZones(estate, domain).addresses.some(({ ip }) => !addresses.includes(ip));
  return takeoverOf(estate, domain, moves).filter((danger) => !step.dangers.includes(danger));
}

function describeImpact(estate: Estate, all: Dependents[], unlisted: Unchecked[]): Impact | undefined {
  const found = all.filter(({ dependents }) => dependents.length > 0);
  const unread = all.flatMap(({ unchecked }) => unchecked);
  const silent = unlisted.map(({ source }) => source);
  const sentences = [
    ...found
      .slice(0, MOST_TARGETS)
      .flatMap(({ node, dependents }) => describeDependents(node, dependents) ?? []),
    ...(found.length > MOST_TARGETS
      ? [`Others depend on ${found.length - MOST_TARGETS} more of its targets.`]
      : []),
    ...(silent.length > 0 ? [`What depends on it at ${silent.join(", ")} is not known.`] : []),
    ...unread.slice(0, MOST_TARGETS).map(({ message }) => message),
  ];
  if (sentences.length === 0) return undefined;

  const named = [
    ...found.flatMap(({ dependents }) => dependents),
    ...all.flatMap((each) => each.unread.map(({ node }) => node)),
  ];
  return {
    connections: [...new Set([...named, ...estate.gaps].map(({ holder }) => holder.name))],
    operations: [...new Set(named.map(({ kind }) => kind.operations.list))],
    sentences,
    unchecked: [...unlisted, ...unread],
  };
}
