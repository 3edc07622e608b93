import * as z from "zod";
import { submitWrite } from "../engine/changes/submit.ts";
import { ACTIONS } from "../provider-api/resource.ts";
import { defineTool, targets, writeOptions } from "./tool.ts";
import { targetsFor } from "./write-targets.ts";

export const control = defineTool({
  name: "control",
  needs: "write",
  service: "control",
  description:
    "Start, stop, restart or back up resources, and check the result. Interrupting several returns a plan.",
  positional: ["action", "targets"],
  args: z.strictObject({ targets, action: z.enum(ACTIONS), ...writeOptions }),

  run: (scope, args) =>
    submitWrite(scope, "control", args, async () => {
      const found = await targetsFor(
        scope,
        args.targets,
        `"${args.action}"`,
        (kind) => kind.control?.[args.action],
      );
      return { together: true, steps: found.map(({ handle, id, member }) => ({ handle, ...member(id) })) };
    }),
});
