import type { Unchecked } from "../../core/result.ts";
import type { Change, Impact } from "../../store/change.ts";
import { type Dependents, dependentsOf, describeDependents } from "../../topology/dependents.ts";
import { resolveInZones, takeoverOf } from "../../topology/dns.ts";
import type { Topology } from "../../topology/graph.ts";
import { hasRole, listSome, type Node } from "../../topology/node.ts";
import { loadTopology } from "../queries/load-topology.ts";
import { CallScope } from "../runtime/call-scope.ts";
import type { Draft, PreparedStep } from "../steps/types.ts";
import {
  canHaveDependents,
  dangerOfInterrupting,
  interruptsOthers,
  mayHaveHiddenDependents,
  partOf,
} from "./interruptions.ts";

/** A slow connection must not hold the plan up. The plan then says that its dependents there are unknown. */
const TIMEOUT_MS = 3000;
const MAX_TARGETS = 10;

const HIDDEN_CONNECTIONS: Unchecked = {
  source: "other connections",
  reason: "capability",
  message: "The caller who made this plan may not use them.",
};

/** Adds to a change the dependents of the resources that it endangers or interrupts, and any dangers that follow. */
export async function addImpact(scope: CallScope, { change, steps }: Draft): Promise<void> {
  const endangered = steps.filter(isEndangered);
  if (endangered.length === 0) return;

  const { topology, unchecked, found } = await findDependents(scope, endangered);
  const nodeOf = ({ record }: PreparedStep) => topology.get(record.target ?? "");
  const hidden = await Promise.all(endangered.map((step) => mayHaveHiddenDependents(scope, step)));
  const unlisted = hidden.includes(true) ? [...unchecked, HIDDEN_CONNECTIONS] : unchecked;
  change.impact = scope.redactor.value(describeImpact(topology, found, unlisted));
  if (unchecked.length === 0 && found.every((each) => each.unchecked.length === 0)) {
    const connections = scope.connections.map(({ name }) => name);
    const refs = servicesIn(found).map(({ ref }) => ref);
    change.dependents = { connections, allow: scope.caller.permissions?.allow, refs };
  }

  const dangers = steps.flatMap((step) => dangersOfHidingWildcard(topology, step));
  for (const step of steps.filter(interruptsOthers)) {
    const own = found.find(({ node }) => node === nodeOf(step));
    const danger = await dangerOfInterrupting(scope, topology, step, own);
    if (danger) dangers.push(danger);
  }
  change.dangers.push(...scope.redactor.value(dangers));
}

/** Names the resources that have started to depend on a plan's targets, which its approval does not cover. */
export async function describeNewDependents(
  scope: CallScope,
  plan: Change,
  { steps }: Draft,
): Promise<string | undefined> {
  const endangered = steps.filter((step) => isEndangered(step) && canHaveDependents(step));
  if (!plan.dependents || endangered.length === 0) return undefined;

  // Look with the permissions of the plan's author. A person sees more, and would find every plan of that key stale.
  const { refs, ...limits } = plan.dependents;
  const { caller, request, engine } = scope;
  const asPlanned = {
    ...request,
    caller: { ...caller, permissions: { ...limits, capability: "read" as const } },
  };
  const reader = caller.person ? new CallScope(engine, asPlanned, scope.priority) : scope;
  const { found } = await findDependents(reader, endangered, true);
  const known = new Set(refs);
  const names = servicesIn(found).flatMap(({ ref, resource }) => (known.has(ref) ? [] : resource.name));
  if (names.length === 0) return undefined;
  return scope.redactor.text(`More resources depend on its targets than it showed: ${listSome(names)}.`);
}

function isEndangered(step: PreparedStep): boolean {
  return Boolean(partOf(step) && (step.interrupts || step.hidesWildcard || step.record.dangers.length > 0));
}

async function findDependents(scope: CallScope, steps: PreparedStep[], fresh = false) {
  const around = steps.map(({ record }) => record.target ?? "");
  const { topology, unchecked } = await loadTopology(scope, { timeoutMs: TIMEOUT_MS, around, fresh });
  const found = await dependentsOf(topology, [...new Set(around.flatMap((ref) => topology.get(ref) ?? []))]);
  return { topology, unchecked, found };
}

function servicesIn(found: Dependents[]): Node[] {
  const all = new Set(found.flatMap(({ dependents }) => dependents));
  return [...all].filter(hasRole("application", "database", "route"));
}

function dangersOfHidingWildcard(topology: Topology, { hidesWildcard, record }: PreparedStep): string[] {
  if (!hidesWildcard) return [];
  const { domain, addresses } = hidesWildcard;
  const moves = resolveInZones(topology, domain).addresses.some(({ ip }) => !addresses.includes(ip));
  return takeoverOf(topology, domain, moves).filter((danger) => !record.dangers.includes(danger));
}

function describeImpact(topology: Topology, all: Dependents[], unlisted: Unchecked[]): Impact | undefined {
  const found = all.flatMap(({ node, dependents }) => describeDependents(topology, node, dependents) ?? []);
  const unread = all.flatMap(({ unchecked }) => unchecked);
  const silent = unlisted.map(({ source }) => source);
  const sentences = [
    ...found.slice(0, MAX_TARGETS),
    ...(found.length > MAX_TARGETS
      ? [`Others depend on ${found.length - MAX_TARGETS} more of its targets.`]
      : []),
    ...(silent.length > 0 ? [`What depends on it at ${silent.join(", ")} is not known.`] : []),
    ...unread.slice(0, MAX_TARGETS).map(({ message }) => message),
  ];
  if (sentences.length === 0) return undefined;

  const named = [
    ...all.flatMap(({ dependents }) => dependents),
    ...all.flatMap((each) => each.unread.map(({ node }) => node)),
  ];
  return {
    connections: [...new Set([...named, ...topology.gaps].map(({ connection }) => connection.name))],
    operations: [...new Set(named.map(({ kind }) => kind.operations.list))],
    sentences,
    unchecked: [...unlisted, ...unread],
  };
}
