import type { Capability } from "../../core/capability.ts";
import { Problem, ProviderProblem } from "../../core/problem.ts";
import type { JsonObject } from "../../core/result.ts";
import { applyPlan } from "../../engine/changes/apply.ts";
import { submit } from "../../engine/changes/submit.ts";
import type { CallScope } from "../../engine/runtime/call-scope.ts";
import type { ConnectionHandle } from "../../engine/runtime/connection-handle.ts";
import type { Context } from "../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../provider-api/operation.ts";
import type { Check, Prepared } from "../../provider-api/write.ts";
import type { Answer } from "./answer.ts";
import { doubtOf, failureOf, unreadOf } from "./failures.ts";
import { requireWritesFor } from "./gates.ts";
import type { WriteTool } from "./tool.ts";
import type { Wire } from "./wire.ts";

/** One call of a write tool, as an operation that the engine gates, journals, sends and reads back. */
export class ContractChange {
  readonly operation: WriteOperation;
  /** In the journal. */
  id: string | undefined;
  private prepared: Promise<Prepared> | undefined;
  private sendError: unknown;
  private answer: Answer | undefined;

  constructor(
    private readonly tool: WriteTool,
    private readonly wire: Wire,
    private readonly capability: Capability,
  ) {
    this.operation = defineWrite<JsonObject, unknown, JsonObject>({
      id: `vbcdx.${tool.name}`,
      summary: tool.description,
      method: tool.method,
      path: tool.path,
      effect: tool.effect,
      args: tool.args,
      stored: tool.stored,
      // A plan is applied by the call that made it, so one look serves both.
      prepare: (context, args) => (this.prepared ??= this.prepare(context, args)),
      send: (context, args, state) => this.send(context, args, state),
      check: async (context, { args, receipt }) => {
        this.answer = await (receipt
          ? this.readBack(context, args, receipt)
          : this.weighDoubt(context, args));
        return asCheck(this.answer);
      },
    });
  }

  async run(scope: CallScope, handle: ConnectionHandle, args: JsonObject): Promise<Answer> {
    // In this contract a value is only ever text, even one that looks like a secret reference.
    const steps = [{ handle, operation: this.operation.id, args, literal: true }];
    let result = await submit(scope, this.tool.name, {}, async () => ({ steps }));
    // The contract's own confirmation has passed its gate, and stands for the plan's.
    if (result.change && result.confirm) result = await applyPlan(scope, result.change, result.confirm);
    this.id = result.change;
    return (
      this.answer ??
      failureOf(this.sendError ?? new Problem(result.reason ?? "interrupted", result.message ?? ""))
    );
  }

  private async prepare(context: Context, args: JsonObject): Promise<Prepared> {
    const prepared = await this.tool.prepare(this.wire.through(context), args);
    requireWritesFor(prepared.dangers ?? [], this.capability);
    return prepared;
  }

  private async send(context: Context, args: JsonObject, state: unknown): Promise<JsonObject> {
    try {
      return await this.tool.send(this.wire.through(context), args, state);
    } catch (error) {
      this.sendError = error;
      if (!(error instanceof ProviderProblem)) throw error;
      // Upstream's text may repeat a value, so it stays out of the journal too.
      throw new ProviderProblem(error.reason, failureOf(error).message, { impact: error.impact });
    }
  }

  private async readBack(context: Context, args: JsonObject, receipt: JsonObject): Promise<Answer> {
    try {
      return await this.tool.check(this.wire.through(context), args, receipt);
    } catch (error) {
      return unreadOf(error, this.tool.evidence?.(receipt) ?? receipt);
    }
  }

  private async weighDoubt(context: Context, args: JsonObject): Promise<Answer> {
    const recovering =
      this.wire.status === 500 ? this.tool.recover?.(this.wire.through(context), args) : undefined;
    return (await recovering?.catch(() => undefined)) ?? doubtOf(this.sendError, this.tool.lookWith);
  }
}

/** The same answer in the engine's words, so that the journal tells what the caller was told. */
function asCheck(answer: Answer): Check<JsonObject> {
  if ("data" in answer) {
    return answer.outcome === "ok"
      ? { status: "confirmed", message: "It was read back, and is as asked.", data: answer.data }
      : {
          status: "unavailable",
          message: "Coolify queued it. It was not followed to its end.",
          data: answer.data,
        };
  }
  const { outcome, verification, message, evidence } = answer;
  if (outcome === "indeterminate") return { status: "unavailable", message: "Nothing shows whether it did." };
  if (outcome !== "unverified") return { status: "failed", message, data: evidence };
  if (verification === "mismatch") return { status: "mismatch", message, data: evidence };
  throw new Problem("verification_failed", message);
}
