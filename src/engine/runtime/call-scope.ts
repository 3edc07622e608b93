import type { Connection } from "../../config/types.ts";
import { allows, type Capability } from "../../core/capability.ts";
import type { Attach } from "../../core/media.ts";
import { didYouMean } from "../../core/nearest.ts";
import { Problem } from "../../core/problem.ts";
import type { Result, Unchecked } from "../../core/result.ts";
import type { Context } from "../../provider-api/context.ts";
import type { Resource, ResourceKind } from "../../provider-api/resource.ts";
import { Echoes } from "../../redact/echoes.ts";
import { Redactor } from "../../redact/redactor.ts";
import type { Priority } from "../../transport/rate-limit.ts";
import { OverBudget } from "../../transport/request-budget.ts";
import type { Caller } from "./caller.ts";
import type { ConnectionHandle, ListOptions } from "./connection-handle.ts";
import type { Engine } from "./engine.ts";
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

export function howToRaise({ permissions }: Caller): string {
  const server = 'STACKHAND_CAPABILITY, or "capability" in the config file';
  return permissions
    ? `This key has "${permissions.capability}". A person can raise that with stackhand keys set, and the server's with ${server}.`
    : `A person can raise it with ${server}, and restart Stackhand.`;
}

/** What lasts as long as one call. */
export class CallScope {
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

  async connect(name: string): Promise<ConnectionHandle> {
    const connection = this.connections.find((candidate) => candidate.name === name);
    if (connection) return this.engine.connect(connection);
    const names = this.connections.map((candidate) => candidate.name);
    throw new Problem(
      "not_configured",
      `There is no connection "${name}".${didYouMean(name, names)} Configured: ${names.join(", ")}.`,
    );
  }

  /** The named connection, or all of them. */
  connectAll(name?: string): Promise<ConnectionHandle[]> {
    const names = name === undefined ? this.connections.map((connection) => connection.name) : [name];
    return Promise.all(names.map((each) => this.connect(each)));
  }

  rules(handle: ConnectionHandle): OperationRules {
    return new OperationRules(handle.connection, this.caller.permissions);
  }

  async list(
    handle: ConnectionHandle,
    kind: ResourceKind,
    fresh: boolean,
    options: ListOptions = {},
  ): Promise<Resource[]> {
    this.rules(handle).require(kind.operations.list);
    const { outdated } = this;
    const last = options.orLast && handle.lastList(kind);
    if (!outdated || !last)
      return handle.list(kind, fresh, { ...options, priority: options.priority ?? this.priority });
    return handle.list(kind, fresh, { ...options, priority: "survey" }).catch((error: unknown) => {
      if (!(error instanceof OverBudget)) throw error;
      const seconds = Math.ceil((Date.now() - last.readAt) / 1000);
      const message = `Its lists are those of ${seconds} s ago. ${error.message}`;
      outdated.set(handle.name, { source: handle.name, reason: error.reason, message });
      return last.resources;
    });
  }

  /** For reading. Its time starts now, so that a wait for another connection is not charged to this one. */
  context(handle: ConnectionHandle, priority: Priority = this.priority): Context {
    const { signal, progress, attach } = this.request;
    const permits = (operation: string) => this.rules(handle).permits(operation);
    return handle.context({ redactor: this.redactor, permits, signal, priority, progress, attach });
  }

  can(handle: ConnectionHandle, need: Capability): boolean {
    return allows(this.engine.capability(handle.connection, this.caller), need);
  }

  require(handle: ConnectionHandle, need: Capability, purpose: string): void {
    if (this.can(handle, need)) return;
    const have = this.engine.capability(handle.connection, this.caller);
    throw new Problem(
      "capability",
      `${purpose} needs the capability "${need}" on "${handle.name}", which has "${have}". ${howToRaise(this.caller)}`,
    );
  }
}
