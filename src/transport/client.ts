import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { urlToHttpOptions } from "node:url";
import pLimit, { type LimitFunction } from "p-limit";
import type { Connection } from "../config/types.ts";
import { hasReason, Problem, type ProviderProblem } from "../core/problem.ts";
import { Echoes } from "../redact/echoes.ts";
import type { Redactor } from "../redact/redactor.ts";
import { describeFailure, problemInReply } from "./errors.ts";
import { ExchangeError, exchange } from "./exchange.ts";
import { LoginGuard, type SharedLogins } from "./login-guard.ts";
import { buildPath } from "./path.ts";
import type { Priority } from "./rate-limit.ts";
import { parseReply } from "./reply.ts";
import { OverBudget, RequestBudget } from "./request-budget.ts";
import { mutates, pauseBeforeRetry } from "./retry.ts";
import type { Dialect, HttpClient, Reply, Request } from "./types.ts";

const MAX_SOCKETS = 8;

/** A connection's credential headers, certificate authority and client certificate. */
export interface Access {
  headers: Record<string, string>;
  ca?: string;
  cert?: string;
  key?: string;
}

/** The options that all requests of one call share. */
export interface CallOptions {
  /** Milliseconds since the epoch. */
  deadline: number;
  mayMutate: boolean;
  /** Defaults to the highest. */
  priority?: Priority;
  redactor: Redactor;
  signal?: AbortSignal;
  progress?(message: string): void;
}

/** An agent that connects by its own means. It tests a socket before reusing it for a write, so it serves writes too. */
export interface Tunnel extends http.Agent {
  maxReads: number;
}

interface Host {
  url: string;
  base: URL;
  readAgent: http.Agent;
  /** Reads queue here, not in the agent, so that the rate limit is checked just before each is sent. */
  reads: LimitFunction;
  /** No keep-alive: a reused socket can close just as a write is sent, which leaves its outcome unknown. */
  writeAgent: http.Agent;
}

type Attempt = { reply: Reply; problem?: ProviderProblem } | { reply?: undefined; problem: ProviderProblem };

/** The HTTP client for all requests of one connection. */
export class ProviderClient {
  /** When the provider last replied, in milliseconds since the epoch. */
  answeredAt = 0;
  /** When the credential became available. Undefined while it is being fetched. */
  readyAt: number | undefined = 0;
  private readonly hosts = new Map<string | undefined, Host>();
  private readonly loginGuard: LoginGuard | undefined;
  private negotiated: Record<string, string> = {};
  private access: Promise<Access> | undefined;
  /** The last attempt could not connect. */
  private lastAttemptUnreachable = false;
  /** No attempt of the last request could connect. */
  private lastRequestUnreachable = false;
  private closed = false;

  constructor(
    private readonly connection: Connection,
    apiPath: string,
    private readonly dialect: Dialect,
    private readonly resolveAccess: () => Promise<Access>,
    private readonly requests = new RequestBudget(connection, dialect),
    logins?: SharedLogins,
    tunnel?: Tunnel,
  ) {
    this.hosts.set(
      undefined,
      tunnel ? hostThrough(tunnel, connection.url, apiPath) : hostAt(connection.url, apiPath),
    );
    for (const [name, url] of Object.entries(connection.surfaces ?? {}))
      this.hosts.set(name, hostAt(url, apiPath));
    this.loginGuard = dialect.blocksAfterFailedLogins ? new LoginGuard(connection.name, logins) : undefined;
  }

  within(callOptions: CallOptions): HttpClient {
    const send = (request: Request) =>
      this.send(request, {
        ...callOptions,
        deadline: Math.min(callOptions.deadline, request.limits?.deadline ?? Infinity),
      });
    return {
      send,
      json: async (request, shape) => parseReply(await send(request), shape, this.connection.name),
    };
  }

  close(): void {
    this.closed = true;
    for (const { readAgent, writeAgent } of this.hosts.values()) {
      readAgent.destroy();
      writeAgent.destroy();
    }
  }

  private async send(request: Request, callOptions: CallOptions): Promise<Reply> {
    if (mutates(request) && !callOptions.mayMutate) {
      throw new Problem(
        "capability",
        `${request.method} ${request.path} changes things, and this call may only read.`,
      );
    }
    for (let attempt = 1; ; attempt++) {
      const { reply, problem } = await this.negotiate(request, callOptions);
      if (reply && !problem) return reply;
      const pause = problem && pauseBeforeRetry(request, problem, attempt, callOptions);
      // Retries are for transient errors. Skip them if the previous request could not connect either.
      if (
        pause === undefined ||
        (this.lastRequestUnreachable && this.lastAttemptUnreachable && !mutates(request))
      ) {
        this.lastRequestUnreachable = this.lastAttemptUnreachable;
        throw problem;
      }
      // If the pause is cancelled, the next attempt fails at once with the reason.
      await sleep(pause, undefined, { signal: callOptions.signal }).catch(() => {});
    }
  }

  private currentAccess(): Promise<Access> {
    this.access ??= this.fetchAccess();
    return this.access;
  }

  private fetchAccess(): Promise<Access> {
    this.readyAt = undefined;
    return this.resolveAccess()
      .catch((error: unknown) => {
        this.access = undefined;
        throw error;
      })
      .finally(() => {
        this.readyAt = Date.now();
      });
  }

  private async negotiate(request: Request, callOptions: CallOptions): Promise<Attempt> {
    const first = await this.attempt(request, callOptions, this.negotiated);
    const refused = first.reply && first.problem?.impact === "none" ? first.reply : undefined;
    const headers = refused && this.dialect.renegotiate?.(refused, this.connection);
    if (!headers) return first;
    const second = await this.attempt(request, callOptions, headers);
    if (!second.problem) this.negotiated = headers;
    return second;
  }

  private async attempt(
    request: Request,
    callOptions: CallOptions,
    negotiated: Record<string, string>,
  ): Promise<Attempt> {
    const host = this.hosts.get(request.surface);
    if (!host) throw new Error(`"${this.connection.name}" has no surface "${request.surface}"`);
    const path = host.base.pathname.replace(/\/$/, "") + buildPath(request);
    const body = request.json === undefined ? request.body : asJson(request.json);
    const access = await this.currentAccess();
    // Not AbortSignal.timeout: Node 20 garbage-collects one that only AbortSignal.any refers to, so it never fires.
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), Math.max(0, callOptions.deadline - Date.now()));
    const signal = callOptions.signal
      ? AbortSignal.any([timeout.signal, callOptions.signal])
      : timeout.signal;
    const options: https.RequestOptions = {
      ...urlToHttpOptions(host.base),
      socketPath: this.connection.socketPath,
      method: request.method,
      path,
      headers: {
        accept: "application/json",
        "user-agent": "stackhand",
        ...(body && { "content-type": body.type, "content-length": Buffer.byteLength(body.text) }),
        ...access.headers,
        ...negotiated,
        ...request.headers,
      },
      setHost: negotiated.host === undefined,
      agent: mutates(request) ? host.writeAgent : host.readAgent,
      ca: access.ca,
      cert: access.cert,
      key: access.key,
      // Explicit, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn the check off.
      rejectUnauthorized: true,
      signal,
    };
    try {
      const sendNow = async () => {
        // A queued request must not keep the process alive after `close`.
        if (this.closed) throw new Problem("interrupted", "Stackhand is stopping.");
        return exchange(options, request.upload ?? body?.text, request.limits?.replyBytes, request);
      };
      const spend = () =>
        this.requests.spend(request, callOptions.priority ?? "write", access.headers, sendNow);
      const send = () => (mutates(request) ? spend() : enqueue(host.reads, signal, spend));
      const reply = await (this.loginGuard?.send(JSON.stringify(access.headers), send) ?? send());
      this.answeredAt = Date.now();
      this.lastAttemptUnreachable = this.lastRequestUnreachable = false;
      // The token may have been rotated, so the next call fetches it again.
      if (reply.status === 401) this.access = undefined;
      if (request.accepts?.(reply)) return { reply };
      const redact = (errorText: string) =>
        callOptions.redactor.output(errorText, new Echoes([path, body?.text]));
      return { reply, problem: problemInReply(reply, this.connection, this.dialect, redact) };
    } catch (error) {
      if (hasReason(error, "credential_rejected")) this.access = undefined;
      if (error instanceof OverBudget) return { problem: error };
      if (!(error instanceof ExchangeError)) throw error;
      this.lastAttemptUnreachable = error.failure === "unreachable";
      return {
        problem: describeFailure(
          error,
          { ...this.connection, url: host.url },
          callOptions.signal?.aborted ?? false,
        ),
      };
    } finally {
      clearTimeout(timer);
    }
  }
}

function hostAt(url: string, apiPath: string): Host {
  const base = new URL(url + apiPath);
  const Agent = base.protocol === "https:" ? https.Agent : http.Agent;
  return {
    url,
    base,
    readAgent: new Agent({ keepAlive: true, maxSockets: MAX_SOCKETS }),
    reads: pLimit(MAX_SOCKETS),
    writeAgent: new Agent({ keepAlive: false, maxSockets: MAX_SOCKETS }),
  };
}

function hostThrough(agent: Tunnel, url: string, apiPath: string): Host {
  const base = new URL(`http://localhost${apiPath}`);
  return { url, base, readAgent: agent, reads: pLimit(agent.maxReads), writeAgent: agent };
}

/** Waits for a free socket, until the request is aborted. */
function enqueue(queue: LimitFunction, signal: AbortSignal, send: () => Promise<Reply>): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const giveUp = () => reject(new ExchangeError("aborted", "none", signal.reason));
    if (signal.aborted) return giveUp();
    signal.addEventListener("abort", giveUp);
    queue(async () => {
      signal.removeEventListener("abort", giveUp);
      if (!signal.aborted) resolve(await send());
    }).catch(reject);
  });
}

function asJson(value: unknown) {
  return { type: "application/json", text: JSON.stringify(value) };
}
