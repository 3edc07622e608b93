import { parametersOf, type Schema, schemaOf } from "../provider-api/schema.ts";
import { stackOperations } from "../workflows/operations.ts";
import { tools } from "./registry.ts";
import type { Tool } from "./tool.ts";

export type ListedProperty = { type: string; description?: string; enum?: string[]; items?: ListedProperty };

export interface ToolDefinition extends Pick<Tool, "name" | "needs" | "service" | "description"> {
  properties: Record<string, ListedProperty>;
  required?: string[];
}

// The build replaces this module with the values that it exports, so that listing the tools loads no handler.

export const definitions: ToolDefinition[] = tools.map(({ name, needs, service, description, args }) => {
  const { properties = {}, required } = schemaOf(args);
  const listed = Object.entries(properties).map(([key, schema]) => [key, portable(schema)]);
  return { name, needs, service, description, properties: Object.fromEntries(listed), required };
});

/** A workflow's arguments are in the order of their use. */
const MAX_ARGUMENTS = 6;

/** The `stack.*` operations that the server's instructions name. Those that continue a change are offered by its result. */
export const jobs = stackOperations.flatMap(({ id, effect, needs = [], args }) => {
  const parameters = parametersOf(args);
  if (parameters.some(({ name }) => name === "change")) return [];
  const names = parameters
    .filter(({ name, required }, index) => required || (index < MAX_ARGUMENTS && !needs.includes(name)))
    .map(({ name, required }) => (required ? name : `${name}?`));
  return { id, effect, needs, signature: `${id}(${names.join(",")})` };
});

/** Keeps only the keywords that every client and model API accepts. Limits are enforced when the tool is called. */
function portable({ type, description, enum: choices, items }: Schema): ListedProperty {
  return { type: String(type), description, enum: choices?.map(String), items: items && portable(items) };
}
