import type { Context } from "../../../provider-api/context.ts";
import type { Goal } from "../../../provider-api/goal.ts";
import type { Check } from "../../../provider-api/write.ts";
import { CallScope } from "../../runtime/call-scope.ts";
import { checkAccess } from "./access.ts";
import { checkServices } from "./services.ts";

/** Extends a step's confirmed check with whether the change has met its goal. */
export async function checkGoal(
  { engine, caller }: CallScope,
  context: Context,
  goal: Goal,
  own: Check,
  since: number,
): Promise<Check> {
  // The call that started the change may have ended or been cancelled by now.
  const scope = new CallScope(engine, { caller }, "prepare");
  const result =
    goal.what === "services"
      ? await checkServices(scope, context, goal, since)
      : await checkAccess(scope, goal);
  return {
    ...own,
    ...result,
    message: `${own.message} ${result.message}`.trim(),
    unchecked: [...(own.unchecked ?? []), ...(result.unchecked ?? [])],
  };
}
