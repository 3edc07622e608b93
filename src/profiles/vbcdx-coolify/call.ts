import type { CallToolResult } from "@modelcontextprotocol/server";
import type * as z from "zod";
import type { Connection } from "../../config/types.ts";
import { ProviderProblem } from "../../core/problem.ts";
import type { JsonObject } from "../../core/result.ts";
import { validate } from "../../engine/resolve/arguments.ts";
import { CallScope } from "../../engine/runtime/call-scope.ts";
import type { Engine } from "../../engine/runtime/engine.ts";
import type { Operation } from "../../provider-api/operation.ts";
import type { ProviderEntry } from "../../provider-api/provider.ts";
import { dialect } from "../../providers/coolify/dialect.ts";
import { coolify } from "../../providers/coolify/entry.ts";
import { isSecretField } from "../../providers/coolify/secret-fields.ts";
import { KnownValues } from "../../redact/known-values.ts";
import type { Redactor } from "../../redact/redactor.ts";
import { buildPath } from "../../transport/path.ts";
import type { Request } from "../../transport/types.ts";
import { type Answer, AnswerError, ok } from "./answer.ts";
import { isPublic } from "./catalog.ts";
import { ContractChange } from "./change.ts";
import { toToolResult } from "./envelope.ts";
import { failureOf } from "./failures.ts";
import { requireConfirmation, requireConnection, requireCoolifyToken, requireWrites } from "./gates.ts";
import type { Settings } from "./settings.ts";
import type { ReadTool, Tool, WriteTool } from "./tool.ts";
import { Wire } from "./wire.ts";

/** How a transport identifies the caller. */
export interface Credentials {
  token(args: JsonObject): Promise<string>;
  /** The caller's id in the journal. */
  caller(token: string): Promise<string>;
}

/** A Coolify provider that has only these operations. */
export function providerOf(...operations: Operation[]): ProviderEntry {
  return { ...coolify, load: async () => ({ dialect, isSecretField, kinds: [], operations }) };
}

/** One call, from its arguments to its envelope. */
export class ToolCall {
  private request: Request;
  private wire: Wire | undefined;
  private change: ContractChange | undefined;
  /** The engine that holds this call's token, once there is one. */
  private tokenEngine: Engine | undefined;
  private redactor: Redactor;

  constructor(
    private readonly engine: Engine,
    private readonly settings: Settings,
    private readonly tool: Tool,
    private readonly credentials: Credentials,
    private readonly signal: AbortSignal,
  ) {
    this.request = { method: tool.method, path: tool.path };
    this.redactor = engine.redactor.sent;
  }

  /** Never throws, and redacts everything that it returns. */
  async run(input: z.ZodType<JsonObject>, given: JsonObject): Promise<CallToolResult> {
    const startedAt = Date.now();
    let providerError: ProviderProblem | undefined;
    const answer = await this.passGates(input, given).catch((error: unknown) => {
      const cause = error instanceof AnswerError ? error.cause : error;
      if (cause instanceof ProviderProblem) providerError = cause;
      return failureOf(error);
    });
    await this.tokenEngine?.close();

    const { name, effect, method } = this.tool;
    const path = (this.tokenEngine ?? this.engine).redactor.sent.text(this.path());
    const request = { method, path, attempted: this.wire?.attempted ?? false };
    const shown: Answer =
      "data" in answer
        ? { ...answer, data: this.redactor.value(answer.data) }
        : { ...answer, ...this.redactor.value({ message: answer.message, evidence: answer.evidence }) };
    await this.engine.log.write("info", "call", {
      tool: name,
      outcome: answer.outcome,
      reason: "reason" in answer ? answer.reason : undefined,
      change: this.change?.id,
      ms: Date.now() - startedAt,
    });
    return toToolResult({ effect, request, http_status: (providerError ?? this.wire)?.status }, shown);
  }

  /** Applies the gates in the contract's order, and then runs the tool. */
  private async passGates(input: z.ZodType<JsonObject>, given: JsonObject): Promise<Answer> {
    const { tool, settings } = this;
    const valid = validate(tool.name, input, given);
    const { confirm, credential_file, ...args } = valid;
    const params = { uuid: String(args.uuid), env_uuid: String(args.env_uuid) };
    this.request = { ...this.request, params, query: tool.query?.(args) };
    requireWrites(tool, settings.capability);
    requireConfirmation(tool, args, confirm);
    const connection = requireConnection(settings);

    const wire = new Wire(this.request, Date.now() + connection.timeoutMs);
    this.wire = wire;
    const token = isPublic(tool) ? undefined : requireCoolifyToken(await this.credentials.token(valid));
    return tool.effect === "read"
      ? this.read(tool, wire, connection, token, args)
      : this.write(tool, wire, connection, token ?? "", args);
  }

  private async read(
    tool: ReadTool,
    wire: Wire,
    connection: Connection,
    token: string | undefined,
    args: JsonObject,
  ) {
    if (token) this.tokenEngine = this.engine.withToken(connection, token);
    const scope = this.scopeFor("reader", args);
    const handle = await (token ? scope.connect(connection.name) : this.engine.connect(connection));
    const known = new KnownValues();
    known.add(token ?? "");
    return ok(
      await tool.read(wire.createApi(scope.context(handle)), args, (text) => known.mask(text) !== text),
    );
  }

  private async write(tool: WriteTool, wire: Wire, connection: Connection, token: string, args: JsonObject) {
    this.change = new ContractChange(tool, wire, this.settings.capability);
    this.tokenEngine = this.engine.withToken(connection, token, [providerOf(this.change.operation)]);
    const scope = this.scopeFor(await this.credentials.caller(token), args, "prepare");
    return this.change.run(scope, await scope.connect(connection.name), args);
  }

  private scopeFor(id: string, args: JsonObject, priority?: CallScope["priority"]): CallScope {
    const caller = { id, person: false, ownToken: true };
    const scope = new CallScope(this.tokenEngine ?? this.engine, { caller, signal: this.signal }, priority);
    scope.echoes.add(args);
    this.redactor = scope.redactor;
    return scope;
  }

  /** The request's path, or the route's template if the arguments cannot be put into it. */
  private path(): string {
    const { connection } = this.settings;
    const prefix = typeof connection === "string" ? "" : new URL(connection.url).pathname.replace(/\/$/, "");
    try {
      return prefix + coolify.apiPath + buildPath(this.request);
    } catch {
      return prefix + coolify.apiPath + this.request.path;
    }
  }
}
