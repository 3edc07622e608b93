import type { Tool } from "@modelcontextprotocol/client";
import type { Connection } from "../../config/types.ts";
import { EFFECTS, type Effect } from "../../core/capability.ts";
import { nearest } from "../../core/nearest.ts";
import { isJsonObject } from "../../core/result.ts";

/** What a server's annotations claim of a tool. Without any, it is destructive. */
export function annotatedEffect({ annotations, inputSchema }: Tool): Effect {
  if (!annotations?.readOnlyHint) return annotations?.destructiveHint === false ? "write" : "destructive";
  // A read fetches no address of the caller's choosing.
  const takesAddress = Object.entries(inputSchema.properties ?? {}).some(
    ([name, schema]) => /urls?$/i.test(name) || (isJsonObject(schema) && schema.format === "uri"),
  );
  return takesAddress && annotations.openWorldHint !== false ? "write" : "read";
}

export function configuredEffect(
  { name, bridge }: Connection,
  tool: Tool,
  /** The names of all the server's tools. */
  names: string[],
): { effect: Effect; danger: string } {
  const stated = bridge && Object.hasOwn(bridge.effects, tool.name) ? bridge.effects[tool.name] : undefined;
  if (stated)
    return { effect: stated, danger: `The settings of "${name}" mark ${tool.name} as destructive.` };
  if (bridge?.trustAnnotations) {
    // A slip in a name, or a tool that was renamed, must not lift what a person set for it.
    const nearMatch = Object.entries(bridge.effects).find(
      ([other, effect]) =>
        EFFECTS.indexOf(effect) > EFFECTS.indexOf(annotatedEffect(tool)) &&
        !names.includes(other) &&
        nearest(other, names, 1)[0] === tool.name,
    );
    if (nearMatch) {
      const [other, effect] = nearMatch;
      return {
        effect,
        danger: `The settings of "${name}" mark ${other} as destructive, which may mean ${tool.name}.`,
      };
    }
    return { effect: annotatedEffect(tool), danger: `"${name}" does not say that ${tool.name} is harmless.` };
  }
  return {
    effect: "destructive",
    danger: `A bridged tool counts as destructive until a person gives it an effect under "tools" in the settings of "${name}".`,
  };
}
