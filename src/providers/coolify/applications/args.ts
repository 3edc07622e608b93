import type { ArgsOf, OperationName } from "../builders/definition.ts";

export type CreateName = OperationName<`create_${string}_application`>;

/** The arguments of an application's update, or of any of its creates. */
export type ApplicationArgs = Partial<ArgsOf<CreateName | "update_application">>;
