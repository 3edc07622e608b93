import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import { type Call, dynamicCall } from "../../../provider-api/call.ts";
import { jsonObject } from "../../../provider-api/stored.ts";
import type { LooseArgs } from "../../../provider-kit/loose-call.ts";
import type { ArgsOf, OperationName } from "../api/operation-names.ts";

/** A relative call as the journal stores it. The brand keeps definitions from writing an unchecked tuple. */
export const storedRelativeCall = z.tuple([z.string(), jsonObject.optional()]).brand<"RelativeCall">();

/** A call on a resource that is named elsewhere: an operation's name, and its arguments except those in the path. */
export type RelativeCall = z.output<typeof storedRelativeCall>;

type PathParameter = "id" | "id_or_name" | "rr_name" | "rr_type" | "subaccount_id" | "snapshot_id";
type BodyArgs<Name extends OperationName> = LooseArgs<Omit<ArgsOf<Name>, PathParameter>>;

/** Builds a relative call, so that a misspelt name or argument fails to compile. */
export function relativeCall<Name extends OperationName>(
  name: Name,
  ...args: keyof BodyArgs<Name> extends never ? [] : [BodyArgs<Name>]
): RelativeCall {
  return storedRelativeCall.parse([name, ...args]);
}

/** Builds a relative call whose name or argument names are only known at run time. */
export function dynamicRelativeCall(name: string, ...args: [JsonObject?]): RelativeCall {
  return storedRelativeCall.parse([name, ...args]);
}

/** Completes a relative call with the path arguments of its resource. */
export function toCall(pathArgs: JsonObject, [name, args]: RelativeCall): Call {
  return dynamicCall(`hetzner.${name}`, { ...pathArgs, ...args });
}
