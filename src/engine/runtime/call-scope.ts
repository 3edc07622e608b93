import type { Connection } from "../../config/types.ts";
import { allows, type Capability } from "../../core/capability.ts";
import type { Attach } from "../../core/media.ts";
import { didYouMean } from "../../core/nearest.ts";
import { Problem } from "../../core/problem.ts";
import type { Result, Unchecked } from "../../core/result.ts";
import type { ContainerHost } from "../../provider-api/container-host.ts";
import type { Context } from "../../provider-api/context.ts";
import type { Resource, ResourceKind } from "../../provider-api/resource.ts";
import { Echoes } from "../../redact/echoes.ts";
import { Redactor } from "../../redact/redactor.ts";
import type { Priority } from "../../transport/rate-limit.ts";
import { OverBudget } from "../../transport/request-budget.ts";
import type { Caller } from "./caller.ts";
import type { ConnectionHandle, ContextOptions, ListOptions } from "./connection-handle.ts";
import type { Engine } from "./engine.ts";
import { OperationRules } from "./operation-rules.ts";

/** The details of one tool call, as the CLI, the stdio server or the gateway passes them in. */
export interface CallRequest {
  caller: Caller;
  signal?: AbortSignal;
  progress?(message: string): void;
  /** Adds an image or a file to the result. Missing if the client cannot receive those. */
  attach?: Attach;
  /** Asks a person to approve a plan. Missing if the client cannot show a prompt. */
  askPerson?(change: string, question: string): Promise<boolean>;
  /** Reloads the caller's key. Returns nothing if it is revoked or expired. Missing for callers without a key. */
  currentCaller?(): Promise<Caller | undefined>;
  /** The process ends with this call, so the call must not return while steps are still to be sent. */
  lastCall?: boolean;
  /** Called when the call ends, for the audit log and metrics. */
  observe?(call: EndedCall): void;
}

/** A redacted summary of a call. */
export interface EndedCall extends Pick<Result, "outcome" | "reason" | "change"> {
  tool: string;
  subject?: string;
  ms: number;
}

/** The options of a context that do not follow from the caller. */
type ScopedOptions = Omit<ContextOptions, "redactor" | "permits" | "callerMayWrite" | "containerHosts">;

export function howToRaise({ permissions }: Caller): string {
  const server = 'STACKHAND_CAPABILITY, or "capability" in the config file';
  return permissions
    ? `This key has "${permissions.capability}". A person can raise that with stackhand keys set, and the server's with ${server}.`
    : `A person can raise it with ${server}, and restart Stackhand.`;
}

/** The state that lives as long as one tool call: the caller, its permissions and its redactor. */
export class CallScope {
  readonly caller: Caller;
  readonly startedAt = Date.now();
  readonly redactor: Redactor;
  /** The caller's own text, which the redactor leaves alone where a result repeats it. */
  readonly echoes = new Echoes();
  /** The connections that the caller may use. Results never mention any other. */
  readonly connections: Connection[];
  /** The connections for which an expired list was used. That is only allowed if this is set, so that the result can say so. */
  outdated?: Map<string, Unchecked>;
  /** The resources that earlier calls of a batch will create. Their names are found like those of listed ones. */
  upcoming: { handle: ConnectionHandle; kind: ResourceKind; resource: Resource }[] = [];

  constructor(
    readonly engine: Engine,
    readonly request: CallRequest,
    /** The priority of the call's essential reads, within the provider's rate limit. */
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
    const last = options.allowsExpired && handle.lastList(kind);
    if (!outdated || !last)
      return handle.list(kind, fresh, { ...options, priority: options.priority ?? this.priority });
    return handle.list(kind, fresh, { ...options, priority: "topology" }).catch((error: unknown) => {
      if (!(error instanceof OverBudget)) throw error;
      const seconds = Math.ceil((Date.now() - last.readAt) / 1000);
      const message = `Its lists are those of ${seconds} s ago. ${error.message}`;
      outdated.set(handle.name, { source: handle.name, reason: error.reason, message });
      return last.resources;
    });
  }

  /** A read-only context. Its timeout starts now, so time spent on another connection does not count against it. */
  context(handle: ConnectionHandle, priority: Priority = this.priority): Context {
    const { signal, progress, attach } = this.request;
    return this.contextWith(handle, { signal, priority, progress, attach });
  }

  /** A context with the caller's permissions. `mayMutate` only counts on connections that the caller may write to. */
  contextWith(handle: ConnectionHandle, options: ScopedOptions): Context {
    const callerMayWrite = this.can(handle, "write");
    return handle.context({
      ...options,
      redactor: this.redactor,
      mayMutate: options.mayMutate && callerMayWrite,
      callerMayWrite,
      permits: (operation) => this.rules(handle).permits(operation),
      containerHosts: () => this.containerHosts(options),
    });
  }

  private async containerHosts(options: ScopedOptions): Promise<ContainerHost[]> {
    const connections = this.connections.filter((each) => this.engine.entry(each).runsContainers);
    const handles = await Promise.all(connections.map((each) => this.engine.connect(each)));
    return handles.flatMap(
      (handle) => handle.provider.containerHost?.(this.contextWith(handle, options)) ?? [],
    );
  }

  can(handle: ConnectionHandle, need: Capability): boolean {
    return allows(this.engine.capability(handle.connection, this.caller), need);
  }

  /** Throws unless the caller has the capability, and both its key and the connection allow the operation. */
  requireWrite(handle: ConnectionHandle, operation: string, need: Capability = "write"): void {
    this.require(handle, need, operation);
    this.rules(handle).require(operation);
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
