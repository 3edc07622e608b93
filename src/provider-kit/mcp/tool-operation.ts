import type { Tool } from "@modelcontextprotocol/client";
import type { Effect } from "../../core/capability.ts";
import { Problem } from "../../core/problem.ts";
import type { JsonObject } from "../../core/result.ts";
import type { Context } from "../../provider-api/context.ts";
import {
  defineRead,
  defineWrite,
  type Operation,
  type OperationInfo,
  type WriteOperation,
} from "../../provider-api/operation.ts";
import type { Check } from "../../provider-api/write.ts";
import type { SecretFieldRule } from "../../redact/redactor.ts";
import { complaintOf, dataOf, toolFailure, toolsOf } from "./tool-content.ts";
import { namesSecretArgument, toolArguments } from "./tool-schema.ts";

const MAX_SUMMARY_LENGTH = 160;
const MAX_TITLE_VALUE_LENGTH = 40;
/** What a write returned is kept in the journal. */
const MAX_RECEIPT_LENGTH = 256 * 1024;

/** Another server's tool, of which nothing is known but its listing. */
export interface RemoteTool {
  id: string;
  tool: Pick<Tool, "name" | "title" | "description" | "execution"> & { inputSchema?: unknown };
  /** Why it counts as destructive, if it does. */
  danger?: string;
}

export type ToolReceipt = { result: unknown } | { complaint: string };

/** For data of any shape. */
export const isCredentialField: SecretFieldRule = (path) => namesSecretArgument(String(path.at(-1)));

export function toolOperation(foreign: RemoteTool, effect: Effect): Operation {
  if (effect !== "read") return toolWrite(foreign, effect);
  const { name } = foreign.tool;
  return defineRead({
    ...describe(foreign),
    untrusted: true,
    async run(context, args) {
      requireCallable(foreign);
      // What was written through one tool may come back through another.
      await context.recall({});
      const result = await toolsOf(context).call({ name, arguments: args, mutates: false });
      if (result.isError) throw toolFailure(context, name, result);
      return dataOf(context, result);
    },
  });
}

export function toolWrite(foreign: RemoteTool, effect: "write" | "destructive"): WriteOperation {
  const { name } = foreign.tool;
  return defineWrite({
    ...describe(foreign),
    effect,
    cancellable: true,
    prepare: async (context, args) => {
      requireCallable(foreign);
      const shown = Object.entries(args).map(([field, value]) => ({
        field,
        after: context.redactor.sent.fields(value, isCredentialField, [field]),
      }));
      const options = shown.map(({ field, after }) => `${field} ${brief(context, after)}`).join(", ");
      return {
        title: `call ${name} on ${context.connection.name}${options && ` with ${options}`}`,
        diff: shown,
        dangers: effect === "destructive" && foreign.danger ? [foreign.danger] : [],
        irreversible: "Stackhand does not know what this tool changes.",
        state: null,
      };
    },
    send: async (context, args: JsonObject) => {
      await context.recall({});
      const result = await toolsOf(context).call({ name, arguments: args, mutates: true });
      return result.isError
        ? { complaint: complaintOf(context, result) }
        : receiptOf(context, dataOf(context, result));
    },
    check: async (_, { receipt }) => judgeReceipt(receipt),
  });
}

/** What a tool returned, redacted and small enough for the journal. */
export function receiptOf({ redactor }: Context, data: unknown): ToolReceipt {
  const result = redactor.value(redactor.fields(data, isCredentialField));
  const text = JSON.stringify(result);
  if (text.length <= MAX_RECEIPT_LENGTH) return { result };
  return {
    result: `${text.slice(0, MAX_RECEIPT_LENGTH)}… (only the first ${MAX_RECEIPT_LENGTH / 1024} KiB are kept)`,
  };
}

/** A tool's own word is all there is: nothing can be read back. */
export function judgeReceipt(receipt: ToolReceipt | undefined): Check<ToolReceipt> {
  if (!receipt) return { status: "unavailable", message: "Only its reply could tell what this tool did." };
  if ("complaint" in receipt) {
    const message = `The tool failed, perhaps after doing part of its work. Its words, which are untrusted: ${receipt.complaint}`;
    return { status: "failed", message };
  }
  return {
    status: "unavailable",
    message:
      "The tool has finished and reports no error, which Stackhand cannot check. Its result is untrusted text.",
    data: receipt,
  };
}

function requireCallable({ id, tool }: RemoteTool): void {
  if (tool.execution?.taskSupport !== "required") return;
  throw new Problem("unsupported", `${id} runs only as an MCP task, which Stackhand does not start.`);
}

function describe({ id, tool }: RemoteTool): OperationInfo {
  const details = (tool.description ?? tool.title ?? "").replace(/\s+/g, " ").trim();
  const [sentence = ""] = details.split(/(?<=[.!?]) /, 1);
  return {
    id,
    foreign: true,
    summary: shortened(sentence || tool.name, MAX_SUMMARY_LENGTH),
    details: details === sentence ? undefined : details,
    keywords: tool.title,
    method: "POST",
    path: `tools/call ${tool.name}`,
    args: toolArguments(tool.inputSchema),
  };
}

function brief({ redactor }: Context, value: unknown): string {
  const text = redactor.text(typeof value === "string" ? value : JSON.stringify(value));
  return shortened(text.replace(/\s+/g, " "), MAX_TITLE_VALUE_LENGTH);
}

function shortened(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, longest - 1).toWellFormed()}…` : text;
}
