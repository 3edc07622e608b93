import pLimit from "p-limit";
import type { Examination } from "../catalog/estate.ts";
import { toProblem } from "../core/problem.ts";
import type { Lookup } from "../upstream/look-up.ts";
import type { ProbeResult, ProbeTarget } from "../upstream/probe.ts";
import { splitEndpoint } from "./addresses.ts";
import type { Estate } from "./graph.ts";
import { faultsOf, type Holder, type Node, playing } from "./node.ts";

/** Each takes up to three requests. The request budget may end them sooner. */
const MOST_EXAMINED = 40;
/** Each takes one request, unless it is known from an earlier call. */
const MOST_SETTINGS_READ = 60;
/** As many as lie on the path to one application. */
const ALWAYS_EXAMINED = 5;
const MOST_PROBED = 100;
const PROBES_AT_ONCE = 32;

/** The reads and probes of one call: each is made once, and all are bounded. */
export class Inquiry {
  private readonly examinations = new Map<Node, Promise<Examination>>();
  private readonly examined = new Map<Holder, number>();
  private readonly settings = new Map<Node, Promise<Examination>>();
  private readonly settingsRead = new Map<Holder, number>();
  private readonly probed = new Set<string>();
  private readonly inTurn = pLimit(PROBES_AT_ONCE);

  constructor(readonly estate: Estate) {}

  examine(node: Node): Promise<Examination> {
    const examination = this.examinations.get(node) ?? this.read(node);
    this.examinations.set(node, examination);
    return examination;
  }

  /** What an application's settings tell it to connect to, by the fewest requests. */
  settingsOf(application: Node): Promise<Examination> {
    const settings =
      this.examinations.get(application) ?? this.settings.get(application) ?? this.readSettings(application);
    this.settings.set(application, settings);
    return settings;
  }

  /** The databases that an application's settings name. */
  async databasesOf(application: Node): Promise<Node[]> {
    const dials = (await this.settingsOf(application)).wiring?.dials ?? [];
    await this.estate.readZonesOf(dials.map((dial) => splitEndpoint(dial).host));
    const dialled = new Set(dials.flatMap((dial) => this.estate.listeningAt(dial)));
    return [...dialled].filter(({ role }) => role?.part === "database");
  }

  async visit(target: ProbeTarget): Promise<ProbeResult> {
    const probe = this.probes(target.domain).probe;
    return probe ? this.inTurn(() => probe(target)) : { state: "forbidden", detail: this.whyUnprobed() };
  }

  async lookUp(name: string): Promise<Lookup> {
    const lookUp = this.probes(name).lookUp;
    return lookUp ? this.inTurn(() => lookUp(name)) : { state: "failed", detail: this.whyUnprobed() };
  }

  private probes(domain: string) {
    const context = this.estate.holders[0]?.context();
    if (context?.probe && this.probed.size < MOST_PROBED) this.probed.add(domain);
    return context && this.probed.has(domain) ? context : { probe: undefined, lookUp: undefined };
  }

  private whyUnprobed(): string {
    return this.probed.size > 0 ? `one call probes at most ${MOST_PROBED} domains` : "probes are turned off";
  }

  /** An answer that will be partial in any case is not worth half of the budget. */
  private priorityOf(holder: Holder, count: number, most: number) {
    if (count < ALWAYS_EXAMINED || count >= most) return "examination";
    const applications = this.estate.nodes.filter(playing("application"));
    return applications.filter((node) => node.holder === holder).length > most ? "sample" : "examination";
  }

  private async readSettings(node: Node): Promise<Examination> {
    const { role, holder, kind, resource, ref } = node;
    if (!role?.dials) return this.examine(node);
    // Checked first, since what is known may have been read for another caller.
    const denied = [kind.operations.read, kind.operations.variables].find((id) => id && !holder.permits(id));
    if (denied) return { unchecked: [`${denied} is not allowed.`] };
    const known = holder.dials.get(ref);
    if (known) return known;

    const count = this.settingsRead.get(holder) ?? 0;
    if (count >= MOST_SETTINGS_READ) {
      return { unchecked: [`One call reads those of ${MOST_SETTINGS_READ} applications of a connection.`] };
    }
    this.settingsRead.set(holder, count + 1);
    const readAt = Date.now();
    try {
      const priority = this.priorityOf(holder, count, MOST_SETTINGS_READ);
      const settings = await role.dials(holder.context(priority), resource);
      holder.dials.keep(ref, settings, readAt);
      return settings;
    } catch (error) {
      return { unknown: toProblem(error).message };
    }
  }

  private async read(node: Node): Promise<Examination> {
    const { role, holder, kind, resource } = node;
    if (!role?.examine) return {};
    if (!holder.permits(kind.operations.read))
      return { unchecked: [`${kind.operations.read} is not allowed.`] };
    const count = this.examined.get(holder) ?? 0;
    // What is known to be wrong, and a proxy that many depend on, are worth the requests in any case.
    const urgent = role.part === "proxy" || faultsOf(node).length > 0;
    if (count >= MOST_EXAMINED && !urgent && !role.examinedForFree) {
      return {
        unchecked: [
          `Only its listed state was read: one call looks closely at ${MOST_EXAMINED} resources of a connection.`,
        ],
      };
    }
    this.examined.set(holder, count + 1);
    try {
      const priority = urgent ? "survey" : this.priorityOf(holder, count, MOST_EXAMINED);
      return await role.examine(holder.context(priority), resource);
    } catch (error) {
      return { unknown: toProblem(error).message };
    }
  }
}
