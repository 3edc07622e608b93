import type { Unchecked } from "../../core/result.ts";
import type { Change, Impact } from "../../store/change.ts";
import { type Dependents, dependentsOf, describeDependents } from "../../topology/dependents.ts";
import { resolveInZones, takeoverOf } from "../../topology/dns.ts";
import type { Topology } from "../../topology/graph.ts";
import { hasRole, listSome, type Node } from "../../topology/node.ts";
import { loadTopology } from "../queries/load-topology.ts";
import { CallScope } from "../runtime/call-scope.ts";
import type { Draft } from "../steps/draft.ts";
import type { PreparedStep } from "../steps/prepare.ts";
import {
  carriesOthers,
  dangerOfInterrupting,
  interruptsOthers,
  partOf,
  reachesTooLittle,
} from "./interruptions.ts";

/** The plan matters more than what it can say of the neighbours. */
const TIMEOUT_MS = 3000;
const MAX_TARGETS = 10;

const BEYOND_REACH: Unchecked = {
  source: "other connections",
  reason: "capability",
  message: "The caller who made this plan does not reach them.",
};

/** Adds to a change what depends on the resources that it endangers or interrupts, and the danger that follows. */
export async function addImpact(scope: CallScope, { change, works }: Draft): Promise<void> {
  const endangered = works.filter(isEndangered);
  if (endangered.length === 0) return;

  const { topology, unchecked, found } = await surveyAround(scope, endangered);
  const nodeOf = ({ step }: PreparedStep) => topology.get(step.target ?? "");
  const unreached = await Promise.all(endangered.map((work) => reachesTooLittle(scope, work)));
  const unlisted = unreached.includes(true) ? [...unchecked, BEYOND_REACH] : unchecked;
  change.impact = scope.redactor.value(describeImpact(topology, found, unlisted));
  if (unchecked.length === 0 && found.every((each) => each.unchecked.length === 0)) {
    const connections = scope.connections.map(({ name }) => name);
    const refs = carriedIn(found).map(({ ref }) => ref);
    change.dependents = { connections, allow: scope.caller.permissions?.allow, refs };
  }

  const dangers = works.flatMap((work) => dangersOfHiding(topology, work));
  for (const work of works.filter(interruptsOthers)) {
    const own = found.find(({ node }) => node === nodeOf(work));
    const danger = await dangerOfInterrupting(scope, topology, work, own);
    if (danger) dangers.push(danger);
  }
  change.dangers.push(...scope.redactor.value(dangers));
  if (dangers.length > 0) change.effect = "destructive";
}

/** Names what has come to depend on a plan's targets, and so was not part of what its reader agreed to. */
export async function newDependents(
  scope: CallScope,
  plan: Change,
  { works }: Draft,
): Promise<string | undefined> {
  const endangered = works.filter((work) => isEndangered(work) && carriesOthers(work));
  if (!plan.dependents || endangered.length === 0) return undefined;

  // A person sees more than the key that made the plan, and no plan of that key could ever name it.
  const { refs, ...limits } = plan.dependents;
  const { caller, request, engine } = scope;
  const asPlanned = {
    ...request,
    caller: { ...caller, permissions: { ...limits, capability: "read" as const } },
  };
  const reader = caller.person ? new CallScope(engine, asPlanned, scope.priority) : scope;
  const { found } = await surveyAround(reader, endangered, true);
  const known = new Set(refs);
  const names = carriedIn(found).flatMap(({ ref, resource }) => (known.has(ref) ? [] : resource.name));
  if (names.length === 0) return undefined;
  return scope.redactor.text(`More depends on its targets than it showed: ${listSome(names)}.`);
}

function isEndangered(work: PreparedStep): boolean {
  return Boolean(partOf(work) && (work.interrupts || work.hidesWildcard || work.step.dangers.length > 0));
}

async function surveyAround(scope: CallScope, works: PreparedStep[], fresh = false) {
  const around = works.map(({ step }) => step.target ?? "");
  const { topology, unchecked } = await loadTopology(scope, { timeoutMs: TIMEOUT_MS, around, fresh });
  const found = await dependentsOf(topology, [...new Set(around.flatMap((ref) => topology.get(ref) ?? []))]);
  return { topology, unchecked, found };
}

function carriedIn(found: Dependents[]): Node[] {
  const all = new Set(found.flatMap(({ dependents }) => dependents));
  return [...all].filter(hasRole("application", "database", "route"));
}

function dangersOfHiding(topology: Topology, { hidesWildcard, step }: PreparedStep): string[] {
  if (!hidesWildcard) return [];
  const { domain, addresses } = hidesWildcard;
  const moves = resolveInZones(topology, domain).addresses.some(({ ip }) => !addresses.includes(ip));
  return takeoverOf(topology, domain, moves).filter((danger) => !step.dangers.includes(danger));
}

function describeImpact(topology: Topology, all: Dependents[], unlisted: Unchecked[]): Impact | undefined {
  const found = all.filter(({ dependents }) => dependents.length > 0);
  const unread = all.flatMap(({ unchecked }) => unchecked);
  const silent = unlisted.map(({ source }) => source);
  const sentences = [
    ...found
      .slice(0, MAX_TARGETS)
      .flatMap(({ node, dependents }) => describeDependents(node, dependents) ?? []),
    ...(found.length > MAX_TARGETS
      ? [`Others depend on ${found.length - MAX_TARGETS} more of its targets.`]
      : []),
    ...(silent.length > 0 ? [`What depends on it at ${silent.join(", ")} is not known.`] : []),
    ...unread.slice(0, MAX_TARGETS).map(({ message }) => message),
  ];
  if (sentences.length === 0) return undefined;

  const named = [
    ...found.flatMap(({ dependents }) => dependents),
    ...all.flatMap((each) => each.unread.map(({ node }) => node)),
  ];
  return {
    connections: [...new Set([...named, ...topology.gaps].map(({ holder }) => holder.name))],
    operations: [...new Set(named.map(({ kind }) => kind.operations.list))],
    sentences,
    unchecked: [...unlisted, ...unread],
  };
}
