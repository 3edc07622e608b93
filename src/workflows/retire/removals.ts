import type { CallScope } from "../../engine/runtime/call-scope.ts";
import type { StepRequest } from "../../engine/steps/types.ts";
import type { Call } from "../../provider-api/call.ts";
import { Groups } from "../../topology/edges.ts";
import type { Topology } from "../../topology/graph.ts";
import type { Node } from "../../topology/node.ts";

/** Collects what goes with an application on other connections, and what stays, with the reason. */
export class Removals {
  /** In the order in which they were added, from the application outwards. */
  readonly steps: StepRequest[] = [];
  readonly kept: string[] = [];
  /** The names whose records go. */
  readonly unrecorded = new Set<string>();
  /** For each name, the application, routes and tunnels that give it up. */
  readonly vacated = new Groups<string>();
  /** The names that keep an ingress rule, with its tunnel. */
  readonly ruled = new Map<string, Node>();

  constructor(
    private readonly scope: CallScope,
    private readonly topology: Topology,
  ) {}

  /** Adds the calls that remove something. Returns false, and keeps it, if there are none or the caller may not make them. */
  async add({ connection }: Node, what: string, calls: Call[] | undefined): Promise<boolean> {
    const handle = await this.scope.connect(connection.name);
    if (!calls) return this.keep(what, "it also serves other names");
    if (!this.scope.can(handle, "write") || calls.some(({ operation }) => !connection.permits(operation)))
      return this.keep(what, `this caller may not remove it on "${connection.name}"`);
    this.steps.push(...calls.map((call) => ({ ...call, handle })));
    return true;
  }

  keep(what: string, why: string): false {
    this.kept.push(`${what} stays, since ${why}.`);
    return false;
  }

  vacate(node: Node, domains: string[]): void {
    for (const domain of domains) this.vacated.add(domain, node);
  }

  /** The routes, applications and containers that still have this very name afterwards. */
  stillServing(domain: string): Node[] {
    const { topology } = this;
    return topology
      .withDomain(domain, "route", "application", "container")
      .filter((node) => topology.servesDomains(node) && !this.vacated.of(domain).includes(node));
  }

  isUnserved(domain: string): boolean {
    return this.vacated.has(domain) && this.stillServing(domain).length === 0;
  }
}
