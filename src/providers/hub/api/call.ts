import type { CallToolResult } from "@modelcontextprotocol/client";
import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { OperationId } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineRead, type OperationInfo } from "../../../provider-api/operation.ts";
import { errorTextOf, toolsOf } from "../../../provider-kit/mcp/tool-content.ts";
import { parseReply } from "../../../transport/reply.ts";
import { KEY_ADVICE, whyHidden } from "./access.ts";
import { hiddenFailureIn, problemOf } from "./errors.ts";

const INVALID_PARAMS = "-32602";

export const NO_ARGS = z.strictObject({});

type WithoutPrefix<Id> = Id extends `hub.${infer Tool}` ? Tool : never;

/** The name of one of the Hub's tools, without the prefix `hub_`. */
export type HubTool = WithoutPrefix<OperationId>;

export function toolRoute(tool: HubTool): Pick<OperationInfo, "id" | "method" | "path"> {
  return { id: `hub.${tool}`, method: "POST", path: `tools/call hub_${tool}` };
}

/** Builds a read without arguments that returns the Hub's reply as it is, or the list under the key `member`. */
export function defineSimpleRead(tool: HubTool, summary: string, keywords?: string, member?: string) {
  return defineRead({
    ...toolRoute(tool),
    summary,
    keywords,
    args: NO_ARGS,
    run: async (context) =>
      member ? readList(context, tool, member, z.unknown()) : callRead(context, tool, {}, z.unknown()),
  });
}

export async function callRead<Body>(
  context: Context,
  tool: HubTool,
  args: JsonObject,
  shape: z.ZodType<Body>,
): Promise<Body> {
  return bodyOf(context, tool, await callTool(context, tool, args, false), shape);
}

/** Calls a read tool whose reply is one list under the key `member`. */
export async function readList<Item>(
  context: Context,
  tool: HubTool,
  member: string,
  item: z.ZodType<Item>,
): Promise<Item[]> {
  return (await callRead(context, tool, {}, z.object({ [member]: z.array(item) })))[member] ?? [];
}

/**
 * Calls a tool that writes. Throws if the Hub reports a failure, even inside a result that is not marked as an error.
 */
export async function callWrite(context: Context, tool: HubTool, args: JsonObject = {}): Promise<unknown> {
  const reply = bodyOf(context, tool, await callTool(context, tool, args, true), z.unknown());
  const failure = hiddenFailureIn(context, tool, reply);
  if (failure) throw failure;
  return reply;
}

export async function callTool(
  context: Context,
  tool: HubTool,
  args: JsonObject,
  mutates: boolean,
): Promise<CallToolResult> {
  try {
    return await toolsOf(context).call({ name: `hub_${tool}`, arguments: args, mutates });
  } catch (error) {
    // The Hub does not validate arguments, so this code means an unknown tool. On revision 2026-07-28 that includes
    // hidden tools.
    if (!(error instanceof ProviderProblem) || error.code !== INVALID_PARAMS) throw error;
    throw new ProviderProblem(
      "permission_denied",
      `${whyHidden(context.connection, tool, mutates)} ${KEY_ADVICE}`,
    );
  }
}

export function bodyOf<Body>(
  context: Context,
  tool: HubTool,
  result: CallToolResult,
  shape: z.ZodType<Body>,
): Body {
  if (result.isError) throw problemOf(context, tool, errorTextOf(context, result));
  const [item] = result.content;
  const text = item?.type === "text" ? item.text : "";
  return parseReply(
    { status: 200, headers: {}, bytes: Buffer.from(text), text },
    shape,
    context.connection.name,
  );
}
