import type { OperationArgs, OperationId } from "../../../provider-api/call.ts";

type WithoutPrefix<Id> = Id extends `hetzner.${infer Name}` ? Name : never;

/** An operation's id without "hetzner.". All but the four safe edits are named after their route. */
export type OperationName = WithoutPrefix<OperationId>;

/** The operation names that match a pattern, such as `update_${string}`. */
export type NameLike<Pattern> = Extract<OperationName, Pattern>;

export type ArgsOf<Name extends OperationName> = OperationArgs[`hetzner.${Name}`];
