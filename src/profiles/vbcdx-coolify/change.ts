import type { Capability } from "../../core/capability.ts";
import { Problem, ProviderProblem } from "../../core/problem.ts";
import type { JsonObject } from "../../core/result.ts";
import { applyPlan } from "../../engine/changes/apply.ts";
import { submitWrite } from "../../engine/changes/submit.ts";
import type { CallScope } from "../../engine/runtime/call-scope.ts";
import type { ConnectionHandle } from "../../engine/runtime/connection-handle.ts";
import { dynamicCall } from "../../provider-api/call.ts";
import type { Context } from "../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../provider-api/operation.ts";
import type { Check, Prepared } from "../../provider-api/write.ts";
import type { Answer } from "./answer.ts";
import { failureOf, unknownOutcomeOf, unverifiedOf } from "./failures.ts";
import { requireWritesFor } from "./gates.ts";
import type { WriteTool } from "./tool.ts";
import type { Wire } from "./wire.ts";

/** One call of a write tool, as an operation that the engine gates, journals, sends and reads back. */
export class ContractChange {
  readonly operation: WriteOperation;
  /** The change's id in the journal. */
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
      // The same call makes and applies the plan, so `prepare` only needs to run once.
      prepare: (context, args) => (this.prepared ??= this.prepare(context, args)),
      send: (context, args, state) => this.send(context, args, state),
      check: async (context, { args, receipt }) => {
        this.answer = await (receipt
          ? this.readBack(context, args, receipt)
          : this.judgeUnknownOutcome(context, args));
        return asCheck(this.answer);
      },
    });
  }

  async run(scope: CallScope, handle: ConnectionHandle, args: JsonObject): Promise<Answer> {
    // In this contract a value is only ever text, even one that looks like a secret reference.
    const steps = [{ handle, ...dynamicCall(this.operation.id, args), literal: true }];
    let result = await submitWrite(scope, this.tool.name, {}, async () => ({ steps }));
    // The contract's own confirmation has been checked, and replaces the plan's.
    if (result.change && result.confirm) result = await applyPlan(scope, result.change, result.confirm);
    this.id = result.change;
    return (
      this.answer ??
      failureOf(this.sendError ?? new Problem(result.reason ?? "interrupted", result.message ?? ""))
    );
  }

  private async prepare(context: Context, args: JsonObject): Promise<Prepared> {
    const prepared = await this.tool.prepare(this.wire.createApi(context), args);
    requireWritesFor(prepared.dangers ?? [], this.capability);
    return prepared;
  }

  private async send(context: Context, args: JsonObject, state: unknown): Promise<JsonObject> {
    try {
      return await this.tool.send(this.wire.createApi(context), args, state);
    } catch (error) {
      this.sendError = error;
      if (!(error instanceof ProviderProblem)) throw error;
      // Coolify's error text may repeat a value, so it stays out of the journal too.
      throw new ProviderProblem(error.reason, failureOf(error).message, { impact: error.impact });
    }
  }

  private async readBack(context: Context, args: JsonObject, receipt: JsonObject): Promise<Answer> {
    try {
      return await this.tool.check(this.wire.createApi(context), args, receipt);
    } catch (error) {
      return unverifiedOf(error, this.tool.evidence?.(receipt) ?? receipt);
    }
  }

  private async judgeUnknownOutcome(context: Context, args: JsonObject): Promise<Answer> {
    const recovering =
      this.wire.status === 500 ? this.tool.recover?.(this.wire.createApi(context), args) : undefined;
    return (
      (await recovering?.catch(() => undefined)) ?? unknownOutcomeOf(this.sendError, this.tool.checkWith)
    );
  }
}

/** Converts an answer to a `Check`, so that the journal records what the caller was told. */
function asCheck(answer: Answer): Check<JsonObject> {
  if ("data" in answer) {
    return answer.outcome === "ok"
      ? { status: "confirmed", message: "The write reads back as requested.", data: answer.data }
      : {
          status: "unavailable",
          message: "Coolify queued the work, and its result was not checked.",
          data: answer.data,
        };
  }
  const { outcome, verification, message, evidence } = answer;
  if (outcome === "indeterminate")
    return { status: "unavailable", message: "Reading back does not show whether the write applied." };
  if (outcome !== "unverified") return { status: "failed", message, data: evidence };
  if (verification === "mismatch") return { status: "mismatch", message, data: evidence };
  throw new Problem("verification_failed", message);
}
