import type { Tool } from "@modelcontextprotocol/client";
import * as z from "zod";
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
import type { Check, Difference } from "../../provider-api/write.ts";
import type { SecretFieldRule } from "../../redact/redactor.ts";
import { dataOf, errorTextOf, toolFailure, toolsOf } from "./tool-content.ts";
import { isSecretArgument, toolArguments } from "./tool-schema.ts";

const MAX_SUMMARY_LENGTH = 160;
const MAX_TITLE_VALUE_LENGTH = 40;
/** Limits the size of a write's result, which is kept in the journal. */
const MAX_RECEIPT_LENGTH = 256 * 1024;

/** A tool of another MCP server, known only from that server's `tools/list`. */
export interface RemoteTool {
  id: string;
  tool: Pick<Tool, "name" | "title" | "description" | "execution"> & { inputSchema?: unknown };
  /** Why the tool counts as destructive, if it does. */
  danger?: string;
}

/** The tool's result, or under `complaint` its error text. */
const toolReceipt = z.union([z.object({ complaint: z.string() }), z.object({ result: z.unknown() })]);
export type ToolReceipt = z.output<typeof toolReceipt>;

/** The stored schemas of any write that only passes a call on to a tool. */
export const storedToolCall = { state: z.null(), receipt: toolReceipt };

/** Recognises a secret field by its name alone, for data whose shape is not known. */
export const isCredentialField: SecretFieldRule = (path) => isSecretArgument(String(path.at(-1)));

export function toolOperation(remote: RemoteTool, effect: Effect): Operation {
  if (effect !== "read") return toolWrite(remote, effect);
  const { name } = remote.tool;
  return defineRead({
    ...describe(remote),
    untrusted: true,
    async run(context, args) {
      requireCallable(remote);
      // Load the journal's secrets first: a secret that was written through one tool may be returned by another.
      await context.recall({});
      const result = await toolsOf(context).call({ name, arguments: args, mutates: false });
      if (result.isError) throw toolFailure(context, name, result);
      return dataOf(context, result);
    },
  });
}

export function toolWrite(remote: RemoteTool, effect: "write" | "destructive"): WriteOperation {
  const { name } = remote.tool;
  return defineWrite({
    ...describe(remote),
    effect,
    cancellable: true,
    stored: storedToolCall,
    prepare: async (context, args) => {
      requireCallable(remote);
      const shown = diffArguments(context, args);
      const options = shown
        .map(({ field, after }) => `${field} ${summarizeValue(context, after)}`)
        .join(", ");
      return {
        title: `call ${name} on ${context.connection.name}${options && ` with ${options}`}`,
        diff: shown,
        dangers: effect === "destructive" && remote.danger ? [remote.danger] : [],
        irreversible: "Stackhand does not know what this tool changes.",
        state: null,
      };
    },
    send: async (context, args: JsonObject) => {
      await context.recall({});
      const result = await toolsOf(context).call({ name, arguments: args, mutates: true });
      return result.isError
        ? { complaint: errorTextOf(context, result) }
        : receiptOf(context, dataOf(context, result));
    },
    check: async (_, { receipt }) => judgeReceipt(receipt),
  });
}

/** A tool call's arguments as the rows of a diff, with credentials masked. */
export function diffArguments({ redactor }: Context, args: JsonObject): Difference[] {
  return Object.entries(args).map(([field, value]) => ({
    field,
    after: redactor.sent.fields(value, isCredentialField, [field]),
  }));
}

/** A tool's result, redacted and truncated for the journal. */
export function receiptOf({ redactor }: Context, data: unknown): ToolReceipt {
  const result = redactor.value(redactor.fields(data, isCredentialField));
  const text = JSON.stringify(result);
  if (text.length <= MAX_RECEIPT_LENGTH) return { result };
  return {
    result: `${text.slice(0, MAX_RECEIPT_LENGTH)}… (only the first ${MAX_RECEIPT_LENGTH / 1024} KiB are kept)`,
  };
}

/** Judges a tool call by its reply alone, because nothing can be read back. */
export function judgeReceipt(receipt: ToolReceipt | undefined): Check<ToolReceipt> {
  if (!receipt)
    return {
      status: "unavailable",
      message: "The tool's reply was lost, and there is no other way to check what it did.",
    };
  if ("complaint" in receipt) {
    const message = `The tool failed, perhaps after doing part of its work. Its error (untrusted text): ${receipt.complaint}`;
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
    summary: truncate(sentence || tool.name, MAX_SUMMARY_LENGTH),
    details: details === sentence ? undefined : details,
    keywords: tool.title,
    method: "POST",
    path: `tools/call ${tool.name}`,
    args: toolArguments(tool.inputSchema),
  };
}

function summarizeValue({ redactor }: Context, value: unknown): string {
  const text = redactor.text(typeof value === "string" ? value : JSON.stringify(value));
  return truncate(text.replace(/\s+/g, " "), MAX_TITLE_VALUE_LENGTH);
}

function truncate(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength - 1).toWellFormed()}…` : text;
}
