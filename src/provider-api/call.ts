import * as z from "zod";
import type { JsonObject, NextCall } from "../core/result.ts";

/**
 * The arguments of every operation, by id. Each provider adds its own in `operation-args.d.ts`, which
 * `npm run reference` generates from the operations' schemas.
 */
export interface OperationArgs extends Record<never, never> {}

export type OperationId = keyof OperationArgs;

/** An operation's id inside a `Call`. The brand makes a call written as an object literal a type error. */
export const calledOperation = z.string().brand<"build calls with callTo">();

/** A call of an operation on the same connection. Its arguments hold ids, not names or refs. Build it with `callTo`. */
export interface Call {
  operation: z.output<typeof calledOperation>;
  args: JsonObject;
}

/** For a union of ids, only the arguments that all those operations have. */
type CommonArgs<Id extends OperationId> = Pick<OperationArgs[Id], keyof OperationArgs[Id]>;

/** Builds a call, so that a misspelt id or argument fails to compile. */
export function callTo<Id extends OperationId>(operation: Id, args: CommonArgs<Id>): Call {
  return dynamicCall(operation, args);
}

/** Builds a call whose id or argument names are only known at run time. The engine validates it before it is sent. */
export function dynamicCall(operation: string, args: JsonObject): Call {
  return { operation: calledOperation.parse(operation), args };
}

/** Suggests a write to the caller, in a result's `next`. */
export function writeCall({ operation, args }: Call): NextCall {
  return { tool: "write_operation", args: { operation, args } };
}

/** Suggests a read to the caller, in a result's `next`. */
export function readCall({ operation, args }: Call): NextCall {
  return { tool: "read_operation", args: { operation, args } };
}

/** Suggests a `control` call to the caller, in a result's `next`. */
export function controlCall(ref: string, action: string): NextCall {
  return { tool: "control", args: { targets: [ref], action } };
}
