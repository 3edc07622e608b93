import type { Tool } from "@modelcontextprotocol/client";
import type { Connection } from "../../config/types.ts";
import { EFFECTS, type Effect } from "../../core/capability.ts";
import { nearest } from "../../core/nearest.ts";
import { isJsonObject } from "../../core/result.ts";

/** The effect that a tool's annotations claim. A tool without annotations is destructive. */
export function annotatedEffect({ annotations, inputSchema }: Tool): Effect {
  if (!annotations?.readOnlyHint) return annotations?.destructiveHint === false ? "write" : "destructive";
  // A tool that fetches a URL chosen by the caller never counts as a read.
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
    // A typo in the settings, or a renamed tool, must not lower the effect that a person configured.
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
