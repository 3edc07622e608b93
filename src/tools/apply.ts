import * as z from "zod";
import { applyPlan } from "../engine/changes/apply.ts";
import { defineTool, text, wait } from "./tool.ts";

export const apply = defineTool({
  name: "apply",
  needs: "full",
  description:
    "Run a plan, once. Pass its confirm sentence exactly, and only if the user wants what the plan shows.",
  positional: ["change"],
  args: z.strictObject({ change: text, confirm: text, wait }),
  run: (scope, { change, confirm, wait }) => applyPlan(scope, change, confirm, wait),
});
