import type { Context } from "../catalog/context.ts";
import { allows, type Capability } from "../core/capability.ts";
import { Problem } from "../core/problem.ts";
import { Redactor } from "../redact/redactor.ts";
import type { Caller } from "./caller.ts";
import type { Engine } from "./engine.ts";
import type { Link } from "./link.ts";

/** What a way in says about one call. */
export interface CallRequest {
  caller: Caller;
  signal?: AbortSignal;
  progress?(message: string): void;
  /** Whether a person has said yes to this plan. Absent where nobody can be asked. */
  askPerson?(change: string, question: string): Promise<boolean>;
  /** The process ends with this call, so the call must not return while steps are still to be sent. */
  lastCall?: boolean;
}

export const HOW_TO_RAISE =
  'A person can raise it with STACKHAND_CAPABILITY, or "capability" in the config file, and restart Stackhand.';

/** What lasts as long as one call. */
export class Scope {
  readonly caller: Caller;
  readonly redactor: Redactor;
  private readonly deadlines = new Map<string, number>();

  constructor(
    readonly engine: Engine,
    readonly request: CallRequest,
  ) {
    this.caller = request.caller;
    this.redactor = new Redactor(engine.redactor);
  }

  /** For reading. All of a call's reads on one connection share that connection's timeout. */
  context(link: Link): Context {
    const deadline = this.deadlines.get(link.name) ?? Date.now() + link.connection.timeoutMs;
    this.deadlines.set(link.name, deadline);
    return link.context({ redactor: this.redactor, signal: this.request.signal, deadline });
  }

  can(link: Link, need: Capability): boolean {
    return allows(this.engine.capability(link.connection, this.caller), need);
  }

  require(link: Link, need: Capability, purpose: string): void {
    if (this.can(link, need)) return;
    const have = this.engine.capability(link.connection, this.caller);
    throw new Problem(
      "capability",
      `${purpose} needs the capability "${need}" on "${link.name}", which has "${have}". ${HOW_TO_RAISE}`,
    );
  }
}
