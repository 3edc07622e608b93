import type { Unchecked } from "../../core/result.ts";
import type { Fault, Hop, Inspection } from "../../provider-api/role.ts";
import type { Topology } from "../graph.ts";
import { faultsOf, type Node, withConnection } from "../node.ts";
import type { ProbeSession } from "../probe-session.ts";

export interface Observation extends Fault {
  hop: Hop;
  ref: string;
  /** Seen by a probe. A symptom is never ranked as the cause of another observation. */
  symptom?: boolean;
}

export interface TraceHop {
  hop: Hop;
  ref: string;
  checked: boolean;
}

/** The observations made along the path to one domain, or on one resource and its dependencies. */
export class Trace {
  readonly topology: Topology;
  readonly nodes = new Set<Node>();
  readonly hops: TraceHop[] = [];
  readonly observations: Observation[] = [];
  readonly unchecked: Unchecked[] = [];
  /** A probe got an answer from the site. */
  served = false;

  constructor(
    readonly probeSession: ProbeSession,
    readonly domain?: string,
  ) {
    this.topology = probeSession.topology;
  }

  pass(hop: Hop, ref: string): void {
    this.hops.push({ hop, ref, checked: true });
  }

  markUnchecked(hop: Hop, ref: string, why?: string): void {
    this.hops.push({ hop, ref, checked: false });
    if (why) this.note(ref, why);
  }

  note(source: string, message: string): void {
    this.unchecked.push({ source, message });
  }

  find(observation: Observation): void {
    this.observations.push(observation);
  }

  /** Records a provider's fault of a node, by default at the node's own hop. */
  findOn(node: Node, { fix, ...fault }: Fault): void {
    const hop = fault.hop ?? node.role?.part ?? "provider";
    const ref = fault.ref ?? node.ref;
    this.find({ ...fault, hop, ref, fix: typeof fix === "string" ? fix : withConnection(node, fix) });
  }

  /** Inspects a node and records its faults. */
  async inspect(node: Node, { forVisitors = true } = {}): Promise<Inspection> {
    const { role, ref } = node;
    if (!role) return {};
    this.nodes.add(node);
    const inspection = await this.probeSession.inspect(node);
    for (const fault of [...faultsOf(node), ...(inspection.faults ?? [])]) {
      if (forVisitors || !fault.onlyForVisitors) this.findOn(node, fault);
    }
    if (inspection.unknown) this.markUnchecked(role.part, ref, inspection.unknown);
    else this.pass(role.part, ref);
    for (const message of inspection.unchecked ?? []) this.note(ref, message);
    return inspection;
  }
}
