import type { Tool } from "@modelcontextprotocol/client";
import type { Connection } from "../../config/types.ts";
import type { Effect } from "../../core/capability.ts";
import { isFields } from "../../core/result.ts";

/** What a server's annotations claim of a tool. Without any, it is destructive. */
export function annotatedEffect({ annotations, inputSchema }: Tool): Effect {
  if (!annotations?.readOnlyHint) return annotations?.destructiveHint === false ? "write" : "destructive";
  // A read fetches no address of the caller's choosing.
  const takesAddress = Object.entries(inputSchema.properties ?? {}).some(
    ([name, schema]) => /urls?$/i.test(name) || (isFields(schema) && schema.format === "uri"),
  );
  return takesAddress && annotations.openWorldHint !== false ? "write" : "read";
}

export function configuredEffect(
  { name, bridge }: Connection,
  tool: Tool,
): { effect: Effect; danger: string } {
  const stated = bridge && Object.hasOwn(bridge.effects, tool.name) ? bridge.effects[tool.name] : undefined;
  if (stated)
    return { effect: stated, danger: `The settings of "${name}" mark ${tool.name} as destructive.` };
  if (bridge?.trustAnnotations) {
    return { effect: annotatedEffect(tool), danger: `"${name}" does not say that ${tool.name} is harmless.` };
  }
  return {
    effect: "destructive",
    danger: `A bridged tool counts as destructive until a person gives it an effect under "tools" in the settings of "${name}".`,
  };
}
