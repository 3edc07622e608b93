import { finished } from "node:stream";
import type { McpServer } from "@modelcontextprotocol/server";
import { Hono } from "hono";
import type { Connection } from "../config/types.ts";
import { hasReason, toProblem } from "../core/problem.ts";
import type { Result } from "../core/result.ts";
import type { EndedCall } from "../engine/runtime/call-scope.ts";
import type { Caller } from "../engine/runtime/caller.ts";
import type { Engine } from "../engine/runtime/engine.ts";
import { type StateCodec, stateCodec } from "../mcp/approval.ts";
import { createServer, type RunTool } from "../mcp/server.ts";
import type { Store } from "../store/store.ts";
import { callTool } from "../tools/call.ts";
import { tools } from "../tools/registry.ts";
import { Auth } from "./auth.ts";
import { Endpoint } from "./endpoint.ts";
import { addressOf, type HttpContext, requireKnownHost } from "./host-guard.ts";
import type { App } from "./listen.ts";
import { Metrics } from "./metrics.ts";
import { Refusal, refuse } from "./refusal.ts";
import { Sessions } from "./session.ts";
import type { GatewaySettings } from "./settings.ts";

const MCP_PATHS = ["/mcp", "/api/mcp"];

/** The routes of `stackhand serve`. */
export class Gateway {
  readonly app: App = new Hono({ strict: false });
  readonly auth: Auth;
  private readonly endpoint: Endpoint;
  private readonly metrics: Metrics;
  private readonly codec: StateCodec;
  /** The running calls and their engines. A call that brought a token has a separate engine. */
  private readonly calls = new Map<Promise<Result>, Engine>();
  /** Tracked because an engine may still be writing to the journal after its call has been answered. */
  private readonly tokenEngines = new Set<Engine>();

  constructor(
    readonly engine: Engine,
    readonly store: Store,
    readonly settings: GatewaySettings,
  ) {
    this.auth = new Auth(store, settings);
    this.endpoint = new Endpoint(new Sessions(store));
    this.metrics = new Metrics(
      engine,
      store,
      tools.map(({ name }) => name),
    );
    // Derived from the shared secret, so that one replica can ask for approval and another receive the answer.
    this.codec = stateCodec(store.sealer.digest("request state"));
    this.route();
  }

  /** Waits until every write in flight is journalled and its call has returned. */
  async drain(): Promise<void> {
    await Promise.all([this.engine, ...this.tokenEngines].map((engine) => engine.drain()));
    await Promise.all(this.calls.keys());
  }

  close(): Promise<void> {
    return this.endpoint.close();
  }

  /** Runs tools for a caller, and records each call. */
  runnerFor(c: HttpContext, caller: Caller, engine = this.engine): RunTool {
    const address = addressOf(c, this.settings);
    const observe = (call: EndedCall) => {
      this.store.audit.record({ at: Date.now(), caller: caller.id, name: caller.name, address, ...call });
      this.metrics.countCall(call);
    };
    return (tool, args, request) => {
      const call = callTool(engine, tool, args, { ...request, caller, observe, lastCall: caller.ownToken });
      this.calls.set(call, engine);
      return call.finally(() => this.calls.delete(call));
    };
  }

  private route(): void {
    const { app } = this;
    app.use(async (c, next) => {
      await next();
      this.metrics.countResponse(c.res.status);
    });
    app.use((_, next) => {
      if (!this.engine.signal.aborted) return next();
      throw new Refusal(503, "This gateway is stopping. Send the request again.", {
        headers: { "retry-after": "2", connection: "close" },
      });
    });
    // Before the Host check, since health probes often send an unlisted Host.
    app.get("/healthz", async (c) => {
      await this.store.health.check().catch((error: unknown) => {
        const { log, redactor } = this.engine;
        log.write("error", "request failed", { message: redactor.text(toProblem(error).message) });
        throw new Refusal(503, "The store cannot be reached, or is not writable. The log has the cause.", {
          headers: { "retry-after": "2" },
        });
      });
      return c.json({ status: "ok" });
    });
    app.use((c, next) => {
      requireKnownHost(c, this.settings);
      return next();
    });
    app.get("/metrics", async (c) => {
      await this.auth.byKey(c);
      const { registry } = this.metrics;
      return c.text(await registry.metrics(), 200, { "content-type": registry.contentType });
    });
    for (const path of MCP_PATHS) {
      app.all(path, (c) => this.serveKey(c));
      app.all(`${path}/:connection`, (c) => this.serveOwnToken(c, c.req.param("connection")));
    }
    app.notFound((c) => refuse(c, new Refusal(404, "There is nothing here. MCP is served at /mcp.")));
    app.onError((error, c) => refuse(c, this.refusalFor(error, c)));
  }

  private async serveKey(c: HttpContext): Promise<Response> {
    requireMethod(c);
    const caller = await this.auth.byKey(c);
    const count = (requests: number) => this.auth.count(caller.id, requests);
    return this.endpoint.serve(c, { caller: caller.id, sessionOwner: caller.id, count }, () => {
      let rounds = 0;
      // A call on a 2025 revision runs again after an approval, and its key may have changed in the meantime.
      const run: RunTool = async (tool, args, request) =>
        this.runnerFor(c, rounds++ === 0 ? caller : await this.auth.byKey(c))(tool, args, {
          ...request,
          currentCaller: () => this.auth.current(c),
        });
      return createServer(this.engine, caller, { run, codec: this.codec });
    });
  }

  private async serveOwnToken(c: HttpContext, name: string | undefined): Promise<Response> {
    const connection = this.engine.config.connections.find(
      (each) => each.name === name && each.credential?.from === "request",
    );
    if (!connection)
      throw new Refusal(
        404,
        'No connection of this name has "tokenFrom": "request". Send Stackhand keys to /mcp.',
      );
    requireMethod(c);
    const { caller, token, subject } = await this.auth.byOwnToken(c, connection);
    const count = (requests: number) => this.auth.count(subject, requests);
    // Bind the session to the connection: a pass-through gateway may initialize without the token that it calls with.
    return this.endpoint.serve(c, { caller: caller.id, sessionOwner: `connection:${name}`, count }, () =>
      this.serverWithToken(c, caller, connection, token),
    );
  }

  private serverWithToken(
    c: HttpContext,
    caller: Caller,
    connection: Connection,
    token: string | undefined,
  ): McpServer {
    const engine = this.engine.withToken(connection, token);
    this.tokenEngines.add(engine);
    finished(c.env.outgoing, () => this.closeAfterCalls(engine));
    return createServer(engine, caller, { run: this.runnerFor(c, caller, engine), codec: this.codec });
  }

  private async closeAfterCalls(engine: Engine): Promise<void> {
    await Promise.all([...this.calls].flatMap(([call, its]) => (its === engine ? [call] : [])));
    await engine.close();
    this.tokenEngines.delete(engine);
  }

  private refusalFor(error: unknown, c: HttpContext): Refusal {
    const { log, redactor } = this.engine;
    if (error instanceof Refusal) {
      log.write("info", "refused", {
        status: error.status,
        address: addressOf(c, this.settings),
        message: error.message,
      });
      return error;
    }
    // A client that disconnects in mid-request is not a server error.
    if (c.env.incoming.errored) return new Refusal(400, "The request was cut off.");
    log.write("error", "request failed", { message: redactor.text(toProblem(error).message) });
    return hasReason(error, "store_unavailable")
      ? new Refusal(503, "Authentication temporarily unavailable: the store cannot be reached.", {
          headers: { "retry-after": "2" },
        })
      : new Refusal(500, "Stackhand hit a bug. Its log has the details.");
  }
}

function requireMethod({ req }: HttpContext): void {
  if (req.method === "POST" || req.method === "DELETE") return;
  throw new Refusal(405, "Send MCP requests by POST.", { headers: { allow: "POST, DELETE" } });
}
