import type { Context } from "../catalog/context.ts";
import type { Resource, ResourceKind } from "../catalog/resource.ts";
import type { Connection } from "../config/types.ts";
import { allows, type Capability } from "../core/capability.ts";
import type { Attach } from "../core/media.ts";
import { didYouMean } from "../core/nearest.ts";
import { Problem } from "../core/problem.ts";
import type { Result, Unchecked } from "../core/result.ts";
import { Echoes } from "../redact/echoes.ts";
import { Redactor } from "../redact/redactor.ts";
import type { Priority } from "../upstream/allowance.ts";
import { OverBudget } from "../upstream/request-budget.ts";
import type { Caller } from "./caller.ts";
import type { Engine } from "./engine.ts";
import type { Link, ListOptions } from "./link.ts";
import { OperationRules } from "./operation-rules.ts";

/** What a way in says about one call. */
export interface CallRequest {
  caller: Caller;
  signal?: AbortSignal;
  progress?(message: string): void;
  /** Absent where the caller cannot be given images and the like. */
  attach?: Attach;
  /** Whether a person has said yes to this plan. Absent where nobody can be asked. */
  askPerson?(change: string, question: string): Promise<boolean>;
  /** The caller as it is by now, or nothing if it has lost its access. Absent where that cannot change. */
  currentCaller?(): Promise<Caller | undefined>;
  /** The process ends with this call, so the call must not return while steps are still to be sent. */
  lastCall?: boolean;
  /** Told how the call ended. */
  observe?(call: EndedCall): void;
}

/** Redacted. */
export interface EndedCall extends Pick<Result, "outcome" | "reason" | "change"> {
  tool: string;
  subject?: string;
  ms: number;
}

export function howToRaise({ reach }: Caller): string {
  const server = 'STACKHAND_CAPABILITY, or "capability" in the config file';
  return reach
    ? `This key has "${reach.capability}". A person can raise that with stackhand keys set, and the server's with ${server}.`
    : `A person can raise it with ${server}, and restart Stackhand.`;
}

/** What lasts as long as one call. */
export class Scope {
  readonly caller: Caller;
  readonly startedAt = Date.now();
  readonly redactor: Redactor;
  /** The caller's own text, which the redactor leaves alone where a result repeats it. */
  readonly echoes = new Echoes();
  /** Those within the caller's reach. To the caller no others exist. */
  readonly connections: Connection[];
  /** The connections whose last lists stood in for new ones. Absent where no result would say so, and then none does. */
  outdated?: Map<string, Unchecked>;

  constructor(
    readonly engine: Engine,
    readonly request: CallRequest,
    /** That of the reads which the call cannot do without. */
    readonly priority: "read" | "prepare" = "read",
  ) {
    this.caller = request.caller;
    this.redactor = new Redactor(engine.redactor, this.echoes);
    this.connections = engine.connectionsFor(this.caller);
  }

  async link(name: string): Promise<Link> {
    const connection = this.connections.find((candidate) => candidate.name === name);
    if (connection) return this.engine.link(connection);
    const names = this.connections.map((candidate) => candidate.name);
    throw new Problem(
      "not_configured",
      `There is no connection "${name}".${didYouMean(name, names)} Configured: ${names.join(", ")}.`,
    );
  }

  /** The named connection, or all of them. */
  linksFor(name?: string): Promise<Link[]> {
    const names = name === undefined ? this.connections.map((connection) => connection.name) : [name];
    return Promise.all(names.map((each) => this.link(each)));
  }

  rules(link: Link): OperationRules {
    return new OperationRules(link.connection, this.caller.reach);
  }

  async list(link: Link, kind: ResourceKind, fresh: boolean, options: ListOptions = {}): Promise<Resource[]> {
    this.rules(link).require(kind.operations.list);
    const { outdated } = this;
    const last = options.orLast && link.lastList(kind);
    if (!outdated || !last)
      return link.list(kind, fresh, { ...options, priority: options.priority ?? this.priority });
    return link.list(kind, fresh, { ...options, priority: "survey" }).catch((error: unknown) => {
      if (!(error instanceof OverBudget)) throw error;
      const seconds = Math.ceil((Date.now() - last.readAt) / 1000);
      const message = `Its lists are those of ${seconds} s ago. ${error.message}`;
      outdated.set(link.name, { source: link.name, reason: error.reason, message });
      return last.resources;
    });
  }

  /** For reading. Its time starts now, so that a wait for another connection is not charged to this one. */
  context(link: Link, priority: Priority = this.priority): Context {
    const { signal, progress, attach } = this.request;
    const permits = (operation: string) => this.rules(link).permits(operation);
    return link.context({ redactor: this.redactor, permits, signal, priority, progress, attach });
  }

  can(link: Link, need: Capability): boolean {
    return allows(this.engine.capability(link.connection, this.caller), need);
  }

  require(link: Link, need: Capability, purpose: string): void {
    if (this.can(link, need)) return;
    const have = this.engine.capability(link.connection, this.caller);
    throw new Problem(
      "capability",
      `${purpose} needs the capability "${need}" on "${link.name}", which has "${have}". ${howToRaise(this.caller)}`,
    );
  }
}
