import type { Examination, Fault, Hop } from "../../catalog/estate.ts";
import type { Unchecked } from "../../core/result.ts";
import type { Estate } from "../graph.ts";
import type { Inquiry } from "../inquiry.ts";
import { addressed, faultsOf, type Node } from "../node.ts";

export interface Sighting extends Fault {
  hop: Hop;
  ref: string;
  /** A probe saw it. It shows that something is wrong, and explains nothing else. */
  symptom?: boolean;
}

export interface Station {
  hop: Hop;
  ref: string;
  checked: boolean;
}

/** What was seen on the way to one domain, or beneath one resource. */
export class Trail {
  readonly estate: Estate;
  readonly nodes = new Set<Node>();
  readonly stations: Station[] = [];
  readonly sightings: Sighting[] = [];
  readonly unchecked: Unchecked[] = [];
  /** A probe got the site. */
  served = false;

  constructor(
    readonly inquiry: Inquiry,
    readonly domain?: string,
  ) {
    this.estate = inquiry.estate;
  }

  pass(hop: Hop, ref: string): void {
    this.stations.push({ hop, ref, checked: true });
  }

  doubt(hop: Hop, ref: string, why?: string): void {
    this.stations.push({ hop, ref, checked: false });
    if (why) this.note(ref, why);
  }

  note(source: string, message: string): void {
    this.unchecked.push({ source, message });
  }

  find(sighting: Sighting): void {
    this.sightings.push(sighting);
  }

  /** Records a provider's fault of a node, by default at the node's own hop. */
  findOn(node: Node, { fix, ...fault }: Fault): void {
    const hop = fault.hop ?? node.role?.part ?? "provider";
    const ref = fault.ref ?? node.ref;
    this.find({ ...fault, hop, ref, fix: typeof fix === "string" ? fix : addressed(node, fix) });
  }

  /** Records all that a node's provider can tell of it. */
  async inspect(node: Node, { forVisitors = true } = {}): Promise<Examination> {
    const { role, ref } = node;
    if (!role) return {};
    this.nodes.add(node);
    const examination = await this.inquiry.examine(node);
    for (const fault of [...faultsOf(node), ...(examination.faults ?? [])]) {
      if (forVisitors || !fault.onlyForVisitors) this.findOn(node, fault);
    }
    if (examination.unknown) this.doubt(role.part, ref, examination.unknown);
    else this.pass(role.part, ref);
    for (const message of examination.unchecked ?? []) this.note(ref, message);
    return examination;
  }
}
