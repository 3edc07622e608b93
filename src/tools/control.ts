import * as z from "zod";
import { ACTIONS } from "../provider-api/resource.ts";
import { targets } from "./tool.ts";
import { targetsFor } from "./write-targets.ts";
import { defineWriteTool } from "./write-tool.ts";

export const control = defineWriteTool({
  name: "control",
  service: "control",
  description:
    "Start, stop, restart or back up resources, and check the result. Interrupting several returns a plan.",
  positional: ["action", "targets"],
  args: { targets, action: z.enum(ACTIONS) },

  async buildIntent(scope, args) {
    const found = await targetsFor(
      scope,
      args.targets,
      `"${args.action}"`,
      (kind) => kind.control?.[args.action],
    );
    return { together: true, steps: found.map(({ handle, id, member }) => ({ handle, ...member(id) })) };
  },
});
