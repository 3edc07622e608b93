import type { CallToolResult } from "@modelcontextprotocol/client";
import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineRead, type OperationInfo } from "../../../provider-api/operation.ts";
import { complaintOf, toolsOf } from "../../../provider-kit/mcp/tool-content.ts";
import { parseReply } from "../../../transport/reply.ts";
import { WHERE_KEYS_ARE, whyHidden } from "./access.ts";
import { hiddenFailureIn, problemOf } from "./errors.ts";

const INVALID_PARAMS = "-32602";

export const NO_ARGS = z.strictObject({});

/** Here and below, `tool` is the Hub's name for it less `hub_`. */
export function route(tool: string): Pick<OperationInfo, "id" | "method" | "path"> {
  return { id: `hub.${tool}`, method: "POST", path: `tools/call hub_${tool}` };
}

/** A read that needs no arguments and no care. */
export function plainRead(tool: string, summary: string, keywords?: string, member?: string) {
  return defineRead({
    ...route(tool),
    summary,
    keywords,
    args: NO_ARGS,
    run: async (context) =>
      member ? askList(context, tool, member, z.unknown()) : ask(context, tool, {}, z.unknown()),
  });
}

export async function ask<Body>(
  context: Context,
  tool: string,
  args: JsonObject,
  shape: z.ZodType<Body>,
): Promise<Body> {
  return bodyOf(context, tool, await callTool(context, tool, args, false), shape);
}

/** For a reply that is one list under one key. */
export async function askList<Item>(
  context: Context,
  tool: string,
  member: string,
  item: z.ZodType<Item>,
): Promise<Item[]> {
  return (await ask(context, tool, {}, z.object({ [member]: z.array(item) })))[member] ?? [];
}

/** Makes a change. Throws if the Hub says that it failed, in whichever way it says so. */
export async function tell(context: Context, tool: string, args: JsonObject = {}): Promise<unknown> {
  const reply = bodyOf(context, tool, await callTool(context, tool, args, true), z.unknown());
  const failure = hiddenFailureIn(context, tool, reply);
  if (failure) throw failure;
  return reply;
}

export async function callTool(
  context: Context,
  tool: string,
  args: JsonObject,
  mutates: boolean,
): Promise<CallToolResult> {
  try {
    return await toolsOf(context).call({ name: `hub_${tool}`, arguments: args, mutates });
  } catch (error) {
    // The Hub validates no arguments, so this code means an unknown tool: a hidden one, on revision 2026-07-28.
    if (!(error instanceof ProviderProblem) || error.code !== INVALID_PARAMS) throw error;
    throw new ProviderProblem(
      "permission_denied",
      `${whyHidden(context.connection, tool, mutates)} ${WHERE_KEYS_ARE}`,
    );
  }
}

export function bodyOf<Body>(
  context: Context,
  tool: string,
  result: CallToolResult,
  shape: z.ZodType<Body>,
): Body {
  if (result.isError) throw problemOf(context, tool, complaintOf(context, result));
  const [item] = result.content;
  const text = item?.type === "text" ? item.text : "";
  return parseReply({ status: 200, headers: {}, text }, shape, context.connection.name);
}
