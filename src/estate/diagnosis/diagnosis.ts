import { counted } from "../../core/counted.ts";
import { type Result, toTable } from "../../core/result.ts";
import type { Estate } from "../graph.ts";
import { Inquiry } from "../inquiry.ts";
import { type Node, playing, someOf } from "../node.ts";
import { type Finding, mergeUnchecked, pathOf, rankFindings } from "./findings.ts";
import { type Asked, isStopped } from "./site.ts";
import { sightingOf, traceDomain, traceNode } from "./trace.ts";
import { Trail } from "./trail.ts";

const LONGEST_PATH = 16;
const MOST_FIXES = 3;

export type Diagnosis = Pick<Result, "message" | "data" | "unchecked" | "next">;

export async function diagnoseDomain(estate: Estate, domain: string, asked: Asked): Promise<Diagnosis> {
  return conclude(domain, [await traceDomain(new Inquiry(estate), domain, asked)]);
}

/** Some resources, what they stand on, and every domain that depends on them. */
export async function diagnoseNodes(estate: Estate, name: string, nodes: Node[]): Promise<Diagnosis> {
  const dependents = nodes.flatMap((node) => estate.dependents(node));
  const recorded = nodes.filter(playing("record")).filter(({ resource }) => resource.addresses.length > 0);
  return conclude(name, await traceAll(estate, [...new Set([...nodes, ...dependents])], recorded, nodes[0]));
}

export async function sweep(estate: Estate): Promise<Diagnosis> {
  return conclude("the estate", await sweepTrails(estate), { withPath: false });
}

export async function sweepTrails(estate: Estate): Promise<Trail[]> {
  const stranded = estate.nodes.filter(
    (node) => playing("record")(node) && node.resource.addresses.some((ip) => estate.parkedAt(ip)),
  );
  const trails = await traceAll(estate, estate.nodes, stranded);
  const isSpare = (node: Node) =>
    (playing("server", "certificate")(node) || isStopped(node)) && estate.neededBy(node).length === 0;
  const visited = new Set(trails.flatMap(({ domain, nodes }) => (domain ? [...nodes] : [])));
  for (const sighting of trails.flatMap(({ sightings }) => sightings)) {
    const node = estate.get(sighting.ref);
    if (node && isSpare(node) && !visited.has(node)) sighting.warning = true;
  }
  return [...trails, trailOfGaps(estate)];
}

/** For a target that may be on a connection which did not answer. */
export function diagnoseGaps(estate: Estate, name: string): Diagnosis {
  const diagnosis = conclude(name, [trailOfGaps(estate)]);
  return { ...diagnosis, message: `No connection that answered has "${name}". ${diagnosis.message}` };
}

function trailOfGaps(estate: Estate): Trail {
  const trail = new Trail(new Inquiry(estate));
  for (const sighting of estate.gaps.flatMap((gap) => sightingOf(gap) ?? [])) trail.find(sighting);
  return trail;
}

/** `recorded` are records to follow even if nothing is known to serve their names. */
async function traceAll(estate: Estate, nodes: Node[], recorded: Node[], asked?: Node): Promise<Trail[]> {
  const inquiry = new Inquiry(estate);
  const named = [...nodes.filter(playing("route", "application")), ...recorded];
  const domains = new Set(
    named.flatMap(({ resource }) => resource.domains.filter((name) => !name.includes("{"))),
  );
  const trails = await Promise.all(
    [...domains].map((domain) => traceDomain(inquiry, domain, { inPassing: true })),
  );

  const met = new Set(trails.flatMap((trail) => [...trail.nodes]));
  // What its domain's trail left out is a spare, unless it was asked about.
  const isCovered = (node: Node) =>
    met.has(node) ||
    (node !== asked &&
      playing("route", "application")(node) &&
      node.resource.domains.some((name) => domains.has(name)));
  const rest = nodes.filter((node) => node.role && !isCovered(node));
  return [...trails, ...(await Promise.all(rest.map((node) => traceNode(inquiry, node))))];
}

function conclude(subject: string, trails: Trail[], { withPath = true } = {}): Diagnosis {
  const findings = rankFindings(trails);
  const path = pathOf(trails, findings);
  const domains = trails.filter(({ domain }) => domain).length;
  const rows = findings.map((finding) => ({
    ...finding,
    domains: someOf([...finding.domains].sort()) || null,
  }));
  const unchecked = mergeUnchecked(trails.flatMap((trail) => trail.unchecked));
  const doubtful = path.filter(({ state }) => state === "unchecked").map(({ hop }) => hop);
  const fixes = findings.flatMap(({ weight, fix }) =>
    weight === "cause" && typeof fix !== "string" ? fix : [],
  );
  return {
    message: summaryOf(subject, findings, [...new Set(doubtful)], trails),
    data: {
      findings: toTable(rows, [
        "hop",
        "ref",
        "weight",
        "evidence",
        "fix",
        ...(domains > 1 ? ["domains"] : []),
      ]),
      ...(withPath && path.length <= LONGEST_PATH
        ? { path: toTable(path, ["hop", "ref", "state"]) }
        : { checked: { domains, resources: new Set(trails.flatMap(({ nodes }) => [...nodes])).size } }),
    },
    unchecked,
    next: fixes.length > 0 ? fixes.slice(0, MOST_FIXES) : undefined,
  };
}

function summaryOf(subject: string, findings: Finding[], doubtful: string[], trails: Trail[]): string {
  const causes = findings.filter(({ weight }) => weight === "cause");
  const warnings = findings.filter(({ weight }) => weight === "warning").length;
  const [first] = causes;
  const visited = trails.filter(({ domain }) => domain);
  return [
    first
      ? `${counted(causes.length, "fault")} in ${subject}, ${causes.length > 1 ? "the first " : ""}at the hop "${first.hop}".`
      : `No fault was found in ${subject}${warnings > 0 ? `, but ${counted(warnings, "warning")}` : ""}.`,
    !first &&
      visited.length > 0 &&
      visited.every(({ served }) => served) &&
      "It answers a visitor's request.",
    doubtful.length > 0 && `Not checked: ${doubtful.join(", ")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
