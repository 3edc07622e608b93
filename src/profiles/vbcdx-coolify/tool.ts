import * as z from "zod";
import type { JsonObject } from "../../core/result.ts";
import type { StoredSchemas } from "../../provider-api/stored.ts";
import type { Prepared } from "../../provider-api/write.ts";
import type { Method, Request } from "../../transport/types.ts";
import type { Answer } from "./answer.ts";
import type { Api } from "./wire.ts";

interface ToolInfo<Args> {
  name: string;
  description: string;
  /** The Coolify abilities that the tool needs, or `public`. */
  permissions: string[];
  /** A `z.strictObject`, without `confirm` and `credential_file`. */
  args: z.ZodType<Args> & { shape: z.ZodRawShape };
  exactlyOneOf?: [string, string];
  data: z.ZodType;
  method: Method;
  /** The route. Placeholders are named after the arguments. */
  path: string;
  query?(args: Args): Request["query"];
}

export interface ReadTool<Args = JsonObject> extends ToolInfo<Args> {
  effect: "read";
  /** `holdsToken` checks whether a text contains the caller's token. */
  read(api: Api, args: Args, holdsToken: (text: string) => boolean): Promise<JsonObject>;
}

/** The engine runs `prepare`, `send` and `check` as it does for a `WriteOperation`. */
export interface WriteTool<Args = JsonObject, State = unknown, Receipt = JsonObject> extends ToolInfo<Args> {
  effect: "write" | "destructive";
  /** The exact text that `confirm` must have. Every destructive tool has one. */
  confirmation?(args: Args): string;
  /** The read tool that shows whether the write applied. */
  checkWith: string;
  stored: StoredSchemas<State, Receipt>;
  prepare(api: Api, args: Args): Promise<Prepared<State>>;
  send(api: Api, args: Args, state: State): Promise<Receipt>;
  check(api: Api, args: Args, receipt: Receipt): Promise<Answer>;
  /** The part of the receipt to show if reading back fails. By default, all of it. */
  evidence?(receipt: Receipt): JsonObject;
  /** Called after a 500. Returns the answer if a read shows that the write applied. */
  recover?(api: Api, args: Args): Promise<Answer | undefined>;
}

export type Tool = ReadTool | WriteTool;

export function defineRead<Args extends JsonObject>(
  tool: Omit<ReadTool<Args>, "effect" | "method" | "permissions"> & { permissions?: string[] },
): ReadTool {
  return { effect: "read", method: "GET", permissions: ["read"], ...tool };
}

export function defineWrite<Args extends JsonObject, State, Receipt extends JsonObject>(
  tool: WriteTool<Args, State, Receipt>,
): WriteTool {
  return tool;
}

/** The `stored` schemas of a write that needs no state. */
export function withoutState<Receipt>(receipt: z.ZodType<Receipt>): StoredSchemas<null, Receipt> {
  return { state: z.null(), receipt };
}

export const id = z
  .string()
  .min(1)
  .max(255)
  .refine(
    (text) => !/^\.\.?$|[/\\\p{Cc}\p{Cs}]|%2[ef]/iu.test(text),
    'An id is not "." or "..", and has no slash, backslash, control character, %2e or %2f',
  );

export const applicationId = id.describe("The application's uuid");

export const option = (description: string) => z.boolean().default(false).describe(description);

/** Some versions of Coolify read the word "false" as true. */
export const toBit = (value: boolean) => (value ? 1 : 0);
