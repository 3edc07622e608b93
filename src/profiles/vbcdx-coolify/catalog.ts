import * as z from "zod";
import type { JsonObject } from "../../core/result.ts";
import { VERSION } from "../../core/version.ts";
import { schemaOf } from "../../provider-api/schema.ts";
import { envelopeOf } from "./answer.ts";
import type { Tool } from "./tool.ts";
import { applicationTools } from "./tools/applications.ts";
import { deploy } from "./tools/deploy.ts";
import { lifecycleTools } from "./tools/lifecycle.ts";
import { readTools } from "./tools/reads.ts";
import { variableTools } from "./tools/variables.ts";

export const SERVICE = "coolify";
export const CONTRACT = "vbcdx.coolify/1";

export type Transport = "stdio" | "http";

export const tools: Tool[] = [
  ...readTools,
  ...applicationTools,
  ...variableTools,
  ...lifecycleTools,
  deploy,
].sort((a, b) => (a.name < b.name ? -1 : 1));

const credentialFile = z
  .string()
  .describe("Absolute path of your credential file: mode 0600, in a folder of mode 0700");

export function isPublic({ permissions }: Tool): boolean {
  return permissions.includes("public");
}

/** The `confirm` argument, described with placeholders, such as `restart application <uuid>`. */
function confirmArgument(tool: Tool) {
  if (tool.effect === "read" || !tool.confirmation) return undefined;
  const placeholders = Object.fromEntries(Object.keys(tool.args.shape).map((name) => [name, `<${name}>`]));
  return z
    .string()
    .min(1)
    .describe(`Exactly: ${tool.confirmation(placeholders)}`);
}

/** The input schema: the tool's own arguments, and those that the gates read. */
export function inputOf(tool: Tool, transport: Transport): z.ZodType<JsonObject> {
  const confirm = confirmArgument(tool);
  const input = z.strictObject({
    ...tool.args.shape,
    ...(confirm && { confirm }),
    ...(transport === "stdio" && !isPublic(tool) && { credential_file: credentialFile }),
  });
  const pair = tool.exactlyOneOf;
  if (!pair) return input;
  const hasOne = (args: JsonObject) => pair.filter((name) => args[name]).length === 1;
  return input.refine(hasOne, `Give exactly one of "${pair[0]}" and "${pair[1]}"`);
}

function objectSchema(shape: z.ZodType) {
  const schema: JsonObject = { ...schemaOf(shape) };
  return { ...schema, type: "object" as const };
}

export function describeTools(transport: Transport) {
  return tools.map((tool) => ({
    name: tool.name,
    description: tool.description,
    inputSchema: objectSchema(inputOf(tool, transport)),
    outputSchema: objectSchema(envelopeOf(tool.data)),
    effect: tool.effect,
    required_permissions: tool.permissions,
  }));
}

export function manifest() {
  return {
    schema_version: 1,
    service: SERVICE,
    contract: CONTRACT,
    package_version: VERSION,
    tools: describeTools("stdio"),
  };
}
