import * as z from "zod";
import type { Capability } from "../core/capability.ts";
import type { JsonObject, Result } from "../core/result.ts";
import type { Paging, Redact } from "../engine/output/fit-result.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import type { ProviderTool } from "../provider-api/provider.ts";

/** A result before it is redacted and cut to size. */
export interface Answer extends Result {
  paging?: Paging;
  /**
   * Overrides how `data` is redacted, if its source is known. The default assumes a mix of provider and caller text.
   */
  redact?: Redact;
}

export interface Tool<Args = JsonObject> {
  name: string;
  needs: Capability;
  /** Set if only some providers can serve it. */
  service?: ProviderTool;
  description: string;
  args: z.ZodType<Args>;
  /** The arguments that the command line takes by position. */
  positional: string[];
  run(scope: CallScope, args: Args): Promise<Answer>;
}

export function defineTool<Args extends JsonObject>(tool: Tool<Args>): Tool {
  return tool;
}

const MAX_WAIT_SECONDS = 3600;
export const MAX_TARGETS = 50;

export const text = z.string().trim().min(1).max(1000);
export const targets = z.array(text).min(1).max(MAX_TARGETS);
export const cursor = text.optional();
export const connection = text.optional();

/** Treats `*` as all connections, as hetzner-mcp does. */
export function oneOrAll(name: string | undefined): string | undefined {
  return name === "*" ? undefined : name;
}
export const fields = z.array(text).max(50).optional();
export const operationArgs = z.record(z.string(), z.unknown()).optional();
export const wait = z.number().min(0).max(MAX_WAIT_SECONDS).optional();

export const writeOptions = {
  dry_run: z.boolean().optional(),
  request_id: z
    .string()
    .max(200)
    .refine((id) => !/\p{Cc}/u.test(id), "Leave control characters out")
    .optional(),
  wait,
};

/** Accepts field names as a list or separated by commas. */
export function fieldNames(given: string[] | undefined): string[] | undefined {
  const names = given?.flatMap((field) => field.split(",")).map((name) => name.trim());
  return names?.length ? [...new Set(names.filter(Boolean))] : undefined;
}
