import { type Call, dynamicCall, type OperationArgs, type OperationId } from "../provider-api/call.ts";

/** Arguments with each enum widened to `string`, since a provider may report values that its API description lacks. */
export type LooseArgs<Args> = { [Name in keyof Args]: LooseValue<Args[Name]> };

type LooseValue<Value> = Value extends string ? string : Value extends object ? LooseArgs<Value> : Value;

/** Like `callTo`, for values that were read from the provider. The engine checks the enums before it sends the call. */
export function looseCallTo<Id extends OperationId>(operation: Id, args: LooseArgs<OperationArgs[Id]>): Call {
  return dynamicCall(operation, args);
}
