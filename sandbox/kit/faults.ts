import type { OutgoingHttpHeaders } from "node:http";
import type { RecordedRequest } from "./exchange.ts";

export interface FaultMatch {
  method?: string;
  /** A string matches as a suffix of the path. */
  path?: string | RegExp;
  route?: string;
  mutating?: boolean;
  /** Let this many matching requests through first. */
  skip?: number;
  /** Default 1; Infinity is allowed. */
  times?: number;
  /** Run the real handler first, so the change happens although the reply is spoilt. */
  apply?: boolean;
}

export type FaultEffect =
  /** `body` may be a function of the request, for a protocol whose replies repeat its id. */
  | { kind: "reply"; status: number; headers?: OutgoingHttpHeaders; body?: unknown }
  | { kind: "drop" }
  | { kind: "hang" }
  | { kind: "cut" }
  | { kind: "delay"; ms: number };

export type Fault = FaultMatch & FaultEffect;

export interface Injection {
  /** Resolves when the fault first fires; with `apply`, after the handler ran. */
  hit: Promise<void>;
}

interface ArmedFault {
  fault: Fault;
  seen: number;
  announce(): void;
}

export class Faults {
  #armed: ArmedFault[] = [];

  add(fault: Fault): Injection {
    return { hit: new Promise((announce) => this.#armed.push({ fault, seen: 0, announce })) };
  }

  clear(): void {
    this.#armed = [];
  }

  /** Faults are tried in the order they were added, and at most one fires for a request. */
  take(request: RecordedRequest): ArmedFault | undefined {
    for (const armed of this.#armed) {
      const { skip = 0, times = 1 } = armed.fault;
      if (armed.seen >= skip + times || !matches(armed.fault, request)) continue;
      armed.seen += 1;
      if (armed.seen > skip) return armed;
    }
    return undefined;
  }
}

function matches({ method, path, route, mutating }: FaultMatch, request: RecordedRequest): boolean {
  if (method !== undefined && method.toUpperCase() !== request.method) return false;
  if (route !== undefined && route !== request.route) return false;
  if (mutating !== undefined && mutating !== request.mutating) return false;
  if (path === undefined) return true;
  // search, unlike test, keeps no position between calls on a global pattern.
  return typeof path === "string" ? request.path.endsWith(path) : request.path.search(path) >= 0;
}
