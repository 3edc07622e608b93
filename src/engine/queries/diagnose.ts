import { isIP } from "node:net";
import { hasReason, Problem } from "../../core/problem.ts";
import { parseRef } from "../../core/ref.ts";
import type { Result } from "../../core/result.ts";
import {
  type Diagnosis,
  diagnoseAll,
  diagnoseDomain,
  diagnoseGaps,
  diagnoseNodes,
} from "../../topology/diagnosis/diagnosis.ts";
import { zoneOf } from "../../topology/dns.ts";
import type { Topology } from "../../topology/graph.ts";
import { asDomain, mentioning, named } from "../../topology/match.ts";
import type { Node } from "../../topology/node.ts";
import { withoutParts } from "../resolve/shared-names.ts";
import { resolveTarget } from "../resolve/targets.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { loadTopology } from "./load-topology.ts";

/** A hung provider is a finding in itself, and must not delay the diagnosis. */
export const TIMEOUT_MS = 10_000;

export async function runDiagnosis(scope: CallScope, target: string | undefined): Promise<Result> {
  const { topology, unchecked } = await loadTopology(scope, { fresh: true, timeoutMs: TIMEOUT_MS });
  const diagnosis =
    target === undefined ? await diagnoseAll(topology) : await diagnoseTarget(scope, topology, target);
  const all = [...unchecked, ...(diagnosis.unchecked ?? [])];
  return { outcome: "ok", ...diagnosis, unchecked: all.length > 0 ? all : undefined };
}

async function diagnoseTarget(scope: CallScope, topology: Topology, given: string): Promise<Diagnosis> {
  const isRef = scope.connections.some(({ name }) => name === parseRef(given)?.connection);
  const url = isRef || isIP(given) ? null : URL.parse(given.includes("://") ? given : `https://${given}`);
  const host = url?.hostname.replace(/^\[|\]$/g, "") ?? given;
  const domain = url && !isIP(host) ? asDomain(host) : "";
  const nodes = isRef ? [topology.get(given) ?? []].flat() : nodesFor(topology, isIP(host) ? host : given);

  const isServedOrRecorded =
    topology.serving(domain).length > 0 || topology.withDomain(domain, "record").length > 0;
  if (url && (isServedOrRecorded || (nodes.length === 0 && zoneOf(topology, domain)))) {
    const tls = given.includes("://") ? url.protocol !== "http:" : undefined;
    return diagnoseDomain(topology, domain, { tls, port: Number(url.port) || undefined });
  }
  if (isIP(host) ? nodes.length > 0 : isOneMachine(topology, nodes))
    return diagnoseNodes(topology, given, nodes);
  if (nodes.length === 0 && topology.gaps.some(({ problem }) => !hasReason(problem, "capability"))) {
    return diagnoseGaps(topology, given);
  }

  // If there is no single match, this throws with the candidates or the nearest names.
  const { ref, kind } = await resolveTarget(scope, domain.includes(".") ? domain : given, {
    forWrite: false,
  });
  const node = topology.get(ref);
  if (node) return diagnoseNodes(topology, given, [node]);
  throw new Problem(
    "unsupported",
    `A ${kind.kind} takes no part in serving requests, so there is nothing to diagnose.`,
    {
      next: [{ tool: "get", args: { target: ref } }],
    },
  );
}

function nodesFor(topology: Topology, text: string): Node[] {
  const fits = isIP(text) ? mentioning(text) : named(text);
  const matches = topology.nodes.filter(({ resource }) => fits(resource));
  return isIP(text) ? matches : withoutParts(matches, topology.nodes, { text, forWrite: false });
}

/** A machine and the platform's record of it often share a name, and one diagnosis covers both. */
function isOneMachine(topology: Topology, nodes: Node[]): boolean {
  return nodes.some((base) => nodes.every((node) => node === base || topology.needs(node).includes(base)));
}
