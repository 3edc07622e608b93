import * as z from "zod";
import type { JsonObject } from "../../core/result.ts";
import type { StoredSchemas } from "../../provider-api/stored.ts";
import type { Prepared } from "../../provider-api/write.ts";
import type { Method, Request } from "../../transport/types.ts";
import type { Answer } from "./answer.ts";
import type { Api } from "./wire.ts";

interface Described<Args> {
  name: string;
  description: string;
  /** The Coolify abilities that it needs, or `public`. */
  permissions: string[];
  /** A `z.strictObject`, without `confirm` and `credential_file`. */
  args: z.ZodType<Args> & { shape: z.ZodRawShape };
  exactlyOneOf?: [string, string];
  data: z.ZodType;
  method: Method;
  /** Its placeholders are named as the arguments. */
  path: string;
  query?(args: Args): Request["query"];
}

export interface ReadTool<Args = JsonObject> extends Described<Args> {
  effect: "read";
  /** `holdsToken` tells whether a text has the caller's token in it. */
  read(api: Api, args: Args, holdsToken: (text: string) => boolean): Promise<JsonObject>;
}

/** The engine runs its parts as those of an operation. */
export interface WriteTool<Args = JsonObject, State = unknown, Receipt = JsonObject> extends Described<Args> {
  effect: "write" | "destructive";
  /** What `confirm` must be. Every destructive tool has one. */
  confirmation?(args: Args): string;
  /** The read tool that shows whether it applied. */
  lookWith: string;
  stored: StoredSchemas<State, Receipt>;
  prepare(api: Api, args: Args): Promise<Prepared<State>>;
  send(api: Api, args: Args, state: State): Promise<Receipt>;
  check(api: Api, args: Args, receipt: Receipt): Promise<Answer>;
  /** What to show of the receipt if reading back fails. By default, all of it. */
  evidence?(receipt: Receipt): JsonObject;
  /** After a 500: the answer, if the write is seen to have applied. */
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
export const bit = (value: boolean) => (value ? 1 : 0);
