import type { Unchecked } from "../core/result.ts";
import { type Dependents, dependentsOf, describeDependents } from "../estate/dependents.ts";
import { resolveInZones, takeoverOf } from "../estate/dns.ts";
import type { Estate } from "../estate/graph.ts";
import { type Node, playing, someOf } from "../estate/node.ts";
import type { Change, Impact } from "../store/change.ts";
import type { Draft } from "./draft.ts";
import { surveyEstate } from "./estate.ts";
import {
  carriesOthers,
  dangerOfInterrupting,
  interruptsOthers,
  partOf,
  reachesTooLittle,
} from "./interruptions.ts";
import type { PreparedWork } from "./prepare.ts";
import { Scope } from "./scope.ts";

/** The plan matters more than what it can say of the neighbours. */
const PATIENCE_MS = 3000;
const MOST_TARGETS = 10;

const BEYOND_REACH: Unchecked = {
  source: "other connections",
  reason: "capability",
  message: "The caller who made this plan does not reach them.",
};

/** Adds to a change what depends on the resources that it endangers or interrupts, and the danger that follows. */
export async function addImpact(scope: Scope, { change, works }: Draft): Promise<void> {
  const endangered = works.filter(isEndangered);
  if (endangered.length === 0) return;

  const { estate, unchecked, found } = await surveyAround(scope, endangered);
  const nodeOf = ({ step }: PreparedWork) => estate.get(step.target ?? "");
  const unreached = await Promise.all(endangered.map((work) => reachesTooLittle(scope, work)));
  const unlisted = unreached.includes(true) ? [...unchecked, BEYOND_REACH] : unchecked;
  change.impact = scope.redactor.value(describeImpact(estate, found, unlisted));
  if (unchecked.length === 0 && found.every((each) => each.unchecked.length === 0)) {
    const connections = scope.connections.map(({ name }) => name);
    const refs = carriedIn(found).map(({ ref }) => ref);
    change.dependents = { connections, allow: scope.caller.reach?.allow, refs };
  }

  const dangers = works.flatMap((work) => dangersOfHiding(estate, work));
  for (const work of works.filter(interruptsOthers)) {
    const own = found.find(({ node }) => node === nodeOf(work));
    const danger = await dangerOfInterrupting(scope, estate, work, own);
    if (danger) dangers.push(danger);
  }
  change.dangers.push(...scope.redactor.value(dangers));
  if (dangers.length > 0) change.effect = "destructive";
}

/** Names what has come to depend on a plan's targets, and so was not part of what its reader agreed to. */
export async function newDependents(
  scope: Scope,
  plan: Change,
  { works }: Draft,
): Promise<string | undefined> {
  const endangered = works.filter((work) => isEndangered(work) && carriesOthers(work));
  if (!plan.dependents || endangered.length === 0) return undefined;

  // A person sees more than the key that made the plan, and no plan of that key could ever name it.
  const { refs, ...limits } = plan.dependents;
  const { caller, request, engine } = scope;
  const asPlanned = { ...request, caller: { ...caller, reach: { ...limits, capability: "read" as const } } };
  const reader = caller.person ? new Scope(engine, asPlanned, scope.priority) : scope;
  const { found } = await surveyAround(reader, endangered, true);
  const known = new Set(refs);
  const names = carriedIn(found).flatMap(({ ref, resource }) => (known.has(ref) ? [] : resource.name));
  if (names.length === 0) return undefined;
  return scope.redactor.text(`More depends on its targets than it showed: ${someOf(names)}.`);
}

function isEndangered(work: PreparedWork): boolean {
  return Boolean(partOf(work) && (work.interrupts || work.hidesWildcard || work.step.dangers.length > 0));
}

async function surveyAround(scope: Scope, works: PreparedWork[], fresh = false) {
  const around = works.map(({ step }) => step.target ?? "");
  const { estate, unchecked } = await surveyEstate(scope, { patienceMs: PATIENCE_MS, around, fresh });
  const found = await dependentsOf(estate, [...new Set(around.flatMap((ref) => estate.get(ref) ?? []))]);
  return { estate, unchecked, found };
}

function carriedIn(found: Dependents[]): Node[] {
  const all = new Set(found.flatMap(({ dependents }) => dependents));
  return [...all].filter(playing("application", "database", "route"));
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
