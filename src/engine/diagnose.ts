import { isIP } from "node:net";
import { hasReason, Problem } from "../core/problem.ts";
import { parseRef } from "../core/ref.ts";
import type { Result } from "../core/result.ts";
import {
  type Diagnosis,
  diagnoseDomain,
  diagnoseGaps,
  diagnoseNodes,
  sweep,
} from "../estate/diagnosis/diagnosis.ts";
import { zoneOf } from "../estate/dns.ts";
import type { Estate } from "../estate/graph.ts";
import { asDomain, mentioning, named } from "../estate/match.ts";
import type { Node } from "../estate/node.ts";
import { surveyEstate } from "./estate.ts";
import type { Scope } from "./scope.ts";
import { resolveTarget } from "./targets.ts";

/** A provider that hangs is itself the news, and must not hold it up. */
export const PATIENCE_MS = 10_000;

export async function runDiagnosis(scope: Scope, target: string | undefined): Promise<Result> {
  const { estate, unchecked } = await surveyEstate(scope, { fresh: true, patienceMs: PATIENCE_MS });
  const diagnosis = target === undefined ? await sweep(estate) : await diagnoseTarget(scope, estate, target);
  const all = [...unchecked, ...(diagnosis.unchecked ?? [])];
  return { outcome: "ok", ...diagnosis, unchecked: all.length > 0 ? all : undefined };
}

async function diagnoseTarget(scope: Scope, estate: Estate, given: string): Promise<Diagnosis> {
  const isRef = scope.connections.some(({ name }) => name === parseRef(given)?.connection);
  const url = isRef || isIP(given) ? null : URL.parse(given.includes("://") ? given : `https://${given}`);
  const host = url?.hostname.replace(/^\[|\]$/g, "") ?? given;
  const domain = url && !isIP(host) ? asDomain(host) : "";
  const nodes = isRef ? [estate.get(given) ?? []].flat() : nodesFor(estate, isIP(host) ? host : given);

  const isServedOrRecorded =
    estate.serving(domain).length > 0 || estate.withDomain(domain, "record").length > 0;
  if (url && (isServedOrRecorded || (nodes.length === 0 && zoneOf(estate, domain)))) {
    const tls = given.includes("://") ? url.protocol !== "http:" : undefined;
    return diagnoseDomain(estate, domain, { tls, port: Number(url.port) || undefined });
  }
  if (isIP(host) ? nodes.length > 0 : areOneThing(estate, nodes)) return diagnoseNodes(estate, given, nodes);
  if (nodes.length === 0 && estate.gaps.some(({ problem }) => !hasReason(problem, "capability"))) {
    return diagnoseGaps(estate, given);
  }

  // This names the candidates, or the nearest names.
  const { ref, kind } = await resolveTarget(scope, domain.includes(".") ? domain : given, {
    forWrite: false,
  });
  const node = estate.get(ref);
  if (node) return diagnoseNodes(estate, given, [node]);
  throw new Problem("unsupported", `A ${kind.kind} is on no visitor's path, so there is nothing to follow.`, {
    next: [{ tool: "get", args: { target: ref } }],
  });
}

function nodesFor(estate: Estate, text: string): Node[] {
  const fits = isIP(text) ? mentioning(text) : named(text);
  return estate.nodes.filter(({ resource }) => fits(resource));
}

/** A machine and the platform's record of it often share a name, and one diagnosis covers both. */
function areOneThing(estate: Estate, nodes: Node[]): boolean {
  return nodes.some((base) => nodes.every((node) => node === base || estate.needs(node).includes(base)));
}
