import type { JsonObject, NextCall } from "../core/result.ts";

/**
 * The arguments of every operation, by id. Each provider adds its own in `operation-args.d.ts`, which
 * `npm run reference` generates from the operations' schemas.
 */
export interface OperationArgs extends Record<never, never> {}

export type OperationId = keyof OperationArgs;

/** A call of an operation on the same connection. Its arguments hold ids, not names or refs. */
export interface Call {
  operation: string;
  args: JsonObject;
}

/** Builds a call, so that a misspelt id or argument fails to compile. */
export function callTo<Id extends OperationId>(operation: Id, args: OperationArgs[Id]): Call {
  return dynamicCall(operation, args);
}

/** Builds a call whose id or argument names are only known at run time. The engine validates it before it is sent. */
export function dynamicCall(operation: string, args: JsonObject): Call {
  return { operation, args };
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
